/** Makes a function that gives back the previous object for each element that has not changed. */
export function keepUnchanged<Element extends { id: string }>(): (
  elements: Element[],
) => Element[] {
  let previous = new Map<string, Element>();
  return (elements) => {
    const kept = elements.map((element) => {
      const old = previous.get(element.id);
      return old && JSON.stringify(old) === JSON.stringify(element) ? old : element;
    });
    previous = new Map(kept.map((element) => [element.id, element]));
    return kept;
  };
}
