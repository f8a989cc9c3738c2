"""Writes sample documents into the current folder: sound ones under good/, the rest under bad/.

With a number, it writes only a sheet of that many rows and ten columns.
"""

import io
import sys
import zipfile
from pathlib import Path

RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
SPACES = f'xmlns:w="w" xmlns:a="a" xmlns:p="p" xmlns:mc="mc" xmlns:r="{RELATION}"'


def save(path, content):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(content)


def relations(*links):
    items = "".join(
        f'<Relationship Id="r{number}" Type="{RELATION}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(links)
    )
    return f"<Relationships>{items}</Relationships>"


def package(main, parts):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as files:
        files.writestr("_rels/.rels", relations(("officeDocument", main)))
        for name, text in parts.items():
            files.writestr(name, text)
    return archive.getvalue()


def paragraph(text, prefix="w"):
    return f"<{prefix}:p><{prefix}:r><{prefix}:t>{text}</{prefix}:t></{prefix}:r></{prefix}:p>"


def word(body, prolog=""):
    links = relations(("header", "header1.xml"), ("footnotes", "/word/footnotes.xml"))
    parts = {
        "word/document.xml": f"{prolog}<w:document {SPACES}><w:body>{body}</w:body></w:document>",
        "word/_rels/document.xml.rels": links,
        "word/header1.xml": f"<w:hdr {SPACES}>{paragraph('Header')}</w:hdr>",
        "word/footnotes.xml": f"<w:footnotes {SPACES}>{paragraph('Footnote')}</w:footnotes>",
    }
    return package("word/document.xml", parts)


def contract():
    box = f"<w:txbxContent>{paragraph('Box')}</w:txbxContent>"
    wide = f'<w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>{paragraph("Wide")}</w:tc>'
    return word(
        f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
        "<w:p><w:r><w:t>😀 R&amp;D </w:t></w:r><w:del><w:r><w:t>gone</w:t></w:r></w:del>"
        "<w:ins><w:r><w:t>合同</w:t></w:r></w:ins></w:p>"
        f"<w:tbl><w:tr>{wide}<w:tc>{paragraph('Third')}</w:tc></w:tr></w:tbl>"
    )


def slides():
    order = '<p:sldIdLst><p:sldId id="9" r:id="r1"/><p:sldId id="8" r:id="r0"/></p:sldIdLst>'
    parts = {
        "ppt/presentation.xml": f"<p:presentation {SPACES}>{order}</p:presentation>",
        "ppt/_rels/presentation.xml.rels": relations(("slide", "s/1.xml"), ("slide", "s/2.xml")),
        "ppt/s/1.xml": f"<p:sld {SPACES}>{paragraph('Shown last', 'a')}</p:sld>",
        "ppt/s/2.xml": f"<p:sld {SPACES}>{paragraph('Shown first', 'a')}</p:sld>",
        "ppt/s/_rels/2.xml.rels": relations(("notesSlide", "../notes.xml")),
        "ppt/notes.xml": f"<p:notes {SPACES}>{paragraph('Speak up', 'a')}</p:notes>",
    }
    return package("ppt/presentation.xml", parts)


def workbook(rows):
    sheets = '<sheets><sheet name="账目" sheetId="1" r:id="r0"/></sheets>'
    formats = '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>'
    parts = {
        "xl/workbook.xml": f"<workbook {SPACES}>{sheets}</workbook>",
        "xl/_rels/workbook.xml.rels": relations(("worksheet", "worksheets/sheet1.xml")),
        "xl/styles.xml": f"<styleSheet>{formats}</styleSheet>",
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
    }
    return package("xl/workbook.xml", parts)


def pdf(pages, trailer=""):
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 600 800] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for lines in pages:
        stream = " ".join(f"BT /F 12 Tf {x} 700 Td ({text}) Tj ET" for x, text in lines)
        uses = f"/Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R"
        objects.append(f"<< /Type /Page /Parent 2 0 R {uses} >>")
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
    text, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{len(text)}\n%%EOF\n"
    return f"{text}xref\n0 {size}\n{table}{end}".encode("latin-1")


def main():
    report = pdf([[(72, "First page")], [], [(72, "Third page")]])
    cells = '<c r="A1" s="1"><v>45292</v></c><c r="C1"><f>0.1+0.2</f><v>0.30000000000000004</v></c>'
    words = [(72, "Total"), (106, "2020"), (140, "due")]
    bold = [(x + shift, text) for x, text in words for shift in (0, 0.3, 0.15, 0.45)]
    save("faked/bold.pdf", pdf([bold, [(72, "bye bye 2020 1010 0101")]]))
    raised = '<w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t>'
    runs = ["<w:t>10</w:t>", raised, '<w:sym w:font="Symbol" w:char="F06D"/>', "<w:t>g </w:t>"]
    half = '<m:f xmlns:m="m"><m:num><m:t>1</m:t></m:num><m:den><m:t>2</m:t></m:den></m:f>'
    dose = "".join(f"<w:r>{run}</w:r>" for run in runs)
    save("values/dose.docx", word(f"<w:p>{dose}{half}</w:p>"))
    save("values/sum.xlsx", workbook("<row><c><v>1</v></c><c><f>1+2</f><v/></c></row>"))
    save("good/CONTRACT.DOCX", contract())
    save("good/deck.pptx", slides())
    save("good/ledger.xlsx", workbook(f'<row r="1">{cells}</row>'))
    save("good/report.pdf", report)
    save("good/~$CONTRACT.DOCX", b"lock")

    laughs = '<!DOCTYPE a [<!ENTITY a "ha"><!ENTITY b "&a;&a;&a;">]>'
    key = "<" + "ab" * 32 + ">"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {key} /U {key} >> /ID [<01> <01>]"
    save("bad/bomb.docx", word(" " * (257 << 20)))
    save("bad/cut.docx", contract()[:-40])
    save("bad/cut.json", b'{"a": [1, ')
    save("bad/cut.pdf", report[:-40])
    save("bad/deck.docx", slides())
    save("bad/empty.txt", b"")
    save("bad/laughs.docx", word(paragraph("&b;"), laughs))
    save("bad/laughs.xml", f"{laughs}<a>&b;</a>".encode())
    save("bad/locked.pdf", pdf([[(72, "Secret")]], lock))
    save("bad/locked.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"))
    save("bad/noise.csv", bytes(range(256)) * 4)
    save("bad/photo.jpg", b"\xff\xd8\xff")
    save("bad/report.txt", report)
    save("bad/scan.pdf", pdf([[]]))
    with open("bad/huge.txt", "wb") as huge:
        huge.truncate(51 << 20)


def long_sheet(count):
    def row(number):
        name = "Last row" if number == count else f"Customer {number}"
        cells = f'<c t="inlineStr"><is><t>{name}</t></is></c><c s="1"><v>45292</v></c>'
        return f'<row r="{number}">{cells}{f"<c><v>{number}.5</v></c>" * 8}</row>'

    save(f"sheets/{count}.xlsx", workbook("".join(map(row, range(1, count + 1)))))


if __name__ == "__main__":
    long_sheet(int(sys.argv[1])) if sys.argv[1:] else main()
