// The PDF's layout. This is a template of pandoc's, so a dollar sign is written twice.
#let (blue, orange, grey) = (rgb("#0072b2"), rgb("#e69f00"), luma(90))
#let fallback = ("Noto Sans SC", "DejaVu Sans", "DejaVu Sans Mono")
#let chinese = "$lang$" == "zh-Hans"
#let serif = if chinese { (name: "Libertinus Serif", covers: "latin-in-cjk") } else { "Libertinus Serif" }
#set document(title: [$title$], author: "$author$")
#set text(font: (serif, ..fallback), size: if chinese { 10pt } else { 11pt }, lang: "$lang$".slice(0, 2))
#set par(justify: true, leading: if chinese { 0.8em } else { 0.6em })
#set page(paper: "a4", margin: (x: 21mm, y: 22mm))

// A part's name stands above its first chapter, on the same page.
#let new-part = state("new-part", false)
#show heading: set par(justify: false)
#show heading.where(level: 1): it => {
  pagebreak(weak: true)
  block(text(fill: blue, size: 13pt, it.body))
  new-part.update(true)
}
#show heading.where(level: 2): it => {
  context if not new-part.get() { pagebreak(weak: true) }
  block(below: 1em, text(size: 22pt, it.body))
  new-part.update(false)
}
#show heading.where(level: 3): set text(size: 14pt)
#show heading.where(level: 3): set block(above: 1.6em, below: 0.8em)
#show heading.where(level: 4): set text(size: 11.5pt)
#show outline.entry.where(level: 1): set block(above: 1.1em)
#show outline.entry.where(level: 1): strong

// On paper a link is of use only with its page.
#show link: it => {
  text(fill: blue, it)
  if type(it.dest) == label {
    context text(size: 0.72em, fill: grey, "\u{202f}[" + str(counter(page).at(it.dest).first()) + "]")
  }
}

// 100 columns of code fit the page, and a longer line of output wraps.
#show raw: set text(font: ("DejaVu Sans Mono", ..fallback))
#show raw.where(block: true): it => {
  set text(size: 7.4pt)
  set par(justify: false, leading: 0.55em)
  let look = if it.lang == "output" { (stroke: (left: 1pt + luma(190))) } else { (fill: luma(245)) }
  block(width: 100%, inset: 6pt, breakable: it.lines.len() > 22, ..look, it)
}
#let exported(body) = {
  block(sticky: true, below: 3pt, text(size: 8pt, fill: blue)[$exported$])
  block(above: 0pt, stroke: (left: 2pt + blue), body)
}
#let note(body) = block(text(size: 9pt, fill: grey, body))
// It takes no room, so it stays on its question's page.
#let pointer(body) = block(
  width: 100%, above: 0pt, below: 2em, place(right, dy: 0.55em, text(size: 9pt, body)),
)
#show quote.where(block: true): it => block(
  stroke: (left: 2pt + orange), inset: (left: 10pt, y: 3pt), it.body,
)

// What is wider than the page is shrunk to fit.
#let fitted(body, factor: 1) = layout(room => {
  let ratio = calc.min(factor, room.width / measure(body).width)
  align(center, scale(ratio * 100%, reflow: true, box(width: measure(body).width, body)))
})
#let drawing(body) = block(width: 100%, breakable: false, fitted(body, factor: 0.8))
#show math.equation: set text(font: ("New Computer Modern Math", ..fallback))
#show math.equation.where(block: true): it => block(width: 100%, fitted(it))

#set table(stroke: (_, y) => (bottom: if y == 0 { 0.7pt } else { 0.3pt + luma(200) }), align: left)
#show table: set text(size: 0.88em)
#show table: set par(justify: false)
#show table.cell: set align(left)
#set table.cell(breakable: false)
#show table.cell.where(y: 0): strong
#show figure: set block(breakable: true)
#show figure.where(kind: table): it => layout(room => {
  set block(breakable: measure(it.body, width: room.width).height > 9cm)
  block(width: 100%, it.body)
})

#page(align(horizon + center)[
  #set par(justify: false)
  #text(size: 24pt, weight: "bold")[$title$]

  #text(size: 14pt)[$author$]
  #v(5cm)
  #note[$rights$ $translated$]
])
#set page(numbering: "1", header: context {
  let so-far = query(heading.where(level: 2)).filter(h => h.location().page() <= here().page())
  if so-far != () and so-far.last().location().page() < here().page() { note(so-far.last().body) }
})
#text(size: 22pt, weight: "bold")[$toc-title$]
#outline(title: none, depth: 2)

$body$
