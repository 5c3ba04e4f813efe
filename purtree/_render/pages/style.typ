#set page(paper: "a4", margin: (x: 22mm, y: 22mm), numbering: "1")
#set text(font: "New Computer Modern", size: 10.5pt, lang: "en", hyphenate: false)
#set par(leading: 0.62em, spacing: 0.95em)
#show heading: set block(above: 1.6em, below: 0.9em)
#show heading.where(level: 1): set block(above: 2em)
#show heading.where(level: 1): set text(size: 12.5pt)
#show heading.where(level: 2): set text(size: 10.5pt)
#show regex("[≈≤≥−→]"): set text(font: "New Computer Modern Math", weight: "regular")
#show table: set text(size: 9.6pt)
#set table.cell(breakable: false)
#show raw: set text(size: 1.1em)
#show link: set text(fill: rgb("#14538c"))
#show math.equation.where(block: true): set align(left)
#show math.equation.where(block: true): set block(breakable: true, spacing: 1.1em, inset: (left: 1.5em))

#let headline(body) = block(below: 1.3em, text(size: 18pt, weight: "bold", body))

// A tall picture leaves room on its page for a heading above and a few lines below.
#let picture(svg) = context {
  let tall = measure(image(bytes(svg), format: "svg"), width: 166mm).height > 218mm
  align(center, image(bytes(svg), format: "svg", height: if tall { 218mm } else { auto }))
}

// Typst leaves no room for a tall formula in a line unless the text's edges follow its bounds.
#let roomy(body) = text(top-edge: "bounds", bottom-edge: "bounds", body)

#let ruled(columns, aligns, marked, header, breakable: false, ..cells) = block(
  breakable: breakable,
  above: 1.1em,
  below: 1.1em,
  table(
    columns: columns,
    align: (x, y) => aligns.at(x) + if header != () and y == 0 { bottom } else { horizon },
    inset: (x: 0.6em, y: 0.45em),
    stroke: none,
    fill: (x, y) => if y in marked { rgb("#e3eef9") },
    ..if header == () { (table.hline(stroke: 0.8pt),) } else {
      (table.header(table.hline(stroke: 0.8pt), ..header.map(strong), table.hline(stroke: 0.4pt)),)
    },
    ..cells,
    table.hline(stroke: 0.8pt),
  ),
)
