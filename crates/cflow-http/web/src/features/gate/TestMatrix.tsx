import type { TaskDetail } from "@/api/types";
import { common } from "@/i18n/common";
import { Badge, Status } from "@/ui/Badge";
import { Button } from "@/ui/Button";
import { Table } from "@/ui/Table";
import { useLimit } from "@/ui/useLimit";
import { stageNames, t } from "./text";

const TESTS_AT_A_TIME = 50;
/** The server gives no more than this. */
const MAX_TESTS = 1000;

type Test = TaskDetail["tests"][number];

interface Props {
  tests: Test[];
  witnesses: string[];
  runs: NonNullable<TaskDetail["task"]["runs"]>;
  /** Whether the files have changed since these runs. */
  isStale: boolean;
}

/** How many tests fail with the change. One finding may stand for many, so those do not tell. */
export function FailingTotal({ tests }: { tests: Test[] }) {
  const count = tests.filter(({ results }) => results.verify === "failed").length;
  if (count < 2) return null;
  return <p>{t.failingTests({ count: count === MAX_TESTS ? `${count}+` : count })}</p>;
}

/** Each test in each run of the proof. Those that do not simply pass everywhere come first. */
export function TestMatrix({ tests, witnesses, runs, isStale }: Props) {
  const [limit, showMore] = useLimit(TESTS_AT_A_TIME);
  const stages = Object.entries(stageNames).filter(([stage]) =>
    tests.some(({ results }) => stage in results),
  );
  const isQuiet = ({ results }: Test) =>
    Number(Object.values(results).every((status) => status === "passed"));
  const reporting = runs.filter(
    (run) => run.stage === "verify" && run.passed + run.failed + run.skipped > 0,
  );
  const commands = [...new Set(reporting.map(({ command }) => command))];
  return (
    <section className="card stack tight">
      <h2>{t.tests}</h2>
      {!isStale &&
        tests.length > 0 &&
        commands.map((command) => (
          <small key={command}>
            {t.reportedBy} <code>{command}</code>
          </small>
        ))}
      {tests.length === 0 || isStale ? (
        <p className="muted">{isStale ? t.staleTests : t.noTests}</p>
      ) : (
        <Table columns={[t.test, ...stages.map(([, name]) => name)]}>
          {tests
            .toSorted((a, b) => isQuiet(a) - isQuiet(b))
            .slice(0, limit)
            .map(({ id, results }) => (
              <tr key={id}>
                <th scope="row">
                  <code>{id}</code>{" "}
                  {witnesses.includes(id) && <Badge tone="info">{t.witness}</Badge>}
                </th>
                {stages.map(([stage]) => (
                  <td key={stage}>{results[stage] ? <Status status={results[stage]} /> : "—"}</td>
                ))}
              </tr>
            ))}
        </Table>
      )}
      {tests.length === MAX_TESTS && <small>{common.firstOnly({ count: MAX_TESTS })}</small>}
      {tests.length > limit && !isStale && <Button onClick={showMore}>{common.more}</Button>}
    </section>
  );
}
