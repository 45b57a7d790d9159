// The document arrives as JSON. Only formulas, which hold no user text, are evaluated.
#let doc = json(bytes(sys.inputs.document))
#let quiet = rgb("#565e68")
#let rule = rgb("#d0d5db")
#let wash = rgb("#f3f4f6")
#let tones = (critical: rgb("#b3261e"), warning: rgb("#8a5200"), note: quiet)

#set document(title: doc.title)
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en", ligatures: false)
#set smartquote(enabled: false)
#set par(leading: 0.6em, spacing: 0.95em)
#set page(paper: "a4", margin: (x: 20mm, y: 20mm), footer: context {
  set text(size: 8.5pt, fill: quiet)
  align(center, counter(page).display("1 of 1", both: true))
})
#show title: set text(size: 12pt)
#show heading.where(level: 1): set text(size: 14pt)
#show heading.where(level: 1): set block(above: 1.9em, below: 0.9em)
#show heading.where(level: 2): set text(size: 11pt)
#show heading.where(level: 2): set block(above: 1.5em, below: 0.8em)

// A long word gets places to break, so that it cannot run off the page.
#let breakable(words) = words.replace(regex("\S{18,}"), found => found.text.clusters().chunks(8).map(part => part.join()).join("\u{200b}"))
#let inline(spans) = for (style, words) in spans {
  if style == "label" { emph(breakable(words)) } else if style == "strong" { strong(words) } else { breakable(words) }
}
#let aside(body) = text(size: 9pt, fill: quiet, body)

// Shrinks content that is wider than the page.
#let fitted(body) = layout(space => {
  let width = measure(body).width
  if width > space.width { scale(space.width / width * 100%, reflow: true, box(width: width, body)) } else { body }
})

#let figures(item) = {
  let caption = aside(inline(item.caption))
  // A digit is about 0.47 em wide, and the text is 480 pt across.
  set text(size: calc.min(9.5pt, 480pt / (0.47 * item.widths.sum())), number-width: "tabular")
  set par(leading: 0.4em)
  let cells(rows) = rows.join(default: ()).map(((words, detail)) => table.cell(breakable: false, {
    inline(words)
    if detail.len() > 0 { linebreak(); text(size: 0.86em, fill: quiet, inline(detail)) }
  }))
  block(sticky: true, above: 1.4em, below: 0.6em, caption)
  block(below: 1.4em, breakable: item.rows.len() > 8, table(
    columns: item.widths.map(width => width * 1fr),
    align: item.numeric.map(numeric => if numeric { right } else { left }),
    inset: (x, _) => (left: if x == 0 { 0pt } else if item.numeric.at(x) { 2pt } else { 9pt }, right: 0pt, y: 4pt),
    stroke: (_, y) => (top: if y <= 1 or y == item.rows.len() + 1 { 0.6pt + quiet } else { 0.3pt + rule }, bottom: 0.6pt + quiet),
    table.header(..item.header.map(title => strong(inline(title)))),
    ..cells(item.rows + item.footer),
  ))
}

#let heatmap(grid) = {
  set text(size: 9pt, number-width: "tabular")
  let margin(words) = if grid.total == "" { () } else { (text(fill: quiet, words),) }
  table(
    columns: grid.columns.len() + 1 + margin("").len(),
    align: (x, _) => horizon + if x == 0 { right } else { center },
    inset: if grid.columns.len() > 10 { (x: 3.5pt, y: 5pt) } else { (x: 9pt, y: 7pt) },
    stroke: 1pt + white,
    table.header(
      [], table.cell(colspan: grid.columns.len(), text(fill: quiet)[Predicted]), ..margin(""),
      text(fill: quiet)[True], ..grid.columns, ..margin("Total"),
    ),
    ..grid.cells.enumerate().map(((i, row)) => (
      grid.rows.at(i),
      ..row.map(((count, colour, is-right)) => table.cell(
        fill: rgb(colour),
        if is-right { strong(count) } else if count == "0" { text(fill: quiet, count) } else { count },
      )),
      ..margin(grid.row_totals.at(i, default: "")),
    )).join(),
    ..margin("Total"), ..grid.column_totals.map(total => text(fill: quiet, total)), ..margin(grid.total),
  )
}

#let show-blocks(items) = for item in items {
  if item.kind == "paragraph" {
    let words = inline(item.text)
    par(if item.tone == "aside" { aside(words) } else if item.tone == "lead" { text(size: 11.5pt, words) } else { words })
  } else if item.kind == "heading" {
    heading(level: 2, inline(item.text))
  } else if item.kind == "bullets" {
    list(..item.points.map(inline))
  } else if item.kind == "callout" {
    let tone = tones.at(item.severity)
    block(width: 100%, fill: wash, stroke: (left: 2pt + tone), inset: 6pt, spacing: 0.6em, breakable: false, {
      text(fill: tone, strong(upper(item.severity.first()) + item.severity.slice(1) + ": "))
      inline(item.text)
    })
  } else if item.kind == "code" {
    let words = item.text.map(span => span.at(1)).join().replace(regex("\S{90,}"), found => breakable(found.text))
    block(width: 100%, fill: wash, inset: 6pt, text(font: "DejaVu Sans Mono", size: 7.5pt, words))
  } else if item.kind == "table" {
    figures(item)
  } else if item.kind == "heatmap" {
    block(breakable: false, spacing: 1.4em, {
      if item.grids.len() == 1 { fitted(heatmap(item.grids.first())) } else {
        grid(columns: (1fr,) * 3, gutter: 10pt, ..item.grids.map(one => { block(below: 2pt, strong(breakable(one.title))); fitted(heatmap(one)) }))
      }
      par(aside(inline(item.caption)))
    })
  } else if item.kind == "figure" {
    block(breakable: false, spacing: 1.4em, {
      fitted(stack(dir: ltr, spacing: 6pt, ..item.charts.map(((svg, width)) => {
        image(bytes(svg), format: "svg", width: width * 0.72pt, alt: item.description)
      })))
      par(aside(inline(item.caption)))
    })
  } else if item.kind == "formula" {
    block(breakable: false, spacing: 1.1em, {
      if item.meaning.len() > 0 { block(below: 0.8em, aside(inline(item.meaning))) }
      let chain(joint) = math.equation(block: true, alt: item.description, eval(item.steps.slice(0, 2).join(" & ") + joint + item.steps.slice(2).join(" "), mode: "math").body)
      show math.equation: set align(left)
      layout(space => if measure(chain(" ")).width > space.width { fitted(chain(" \\ & ")) } else { chain(" ") })
    })
  } else if item.kind == "fold" {
    heading(level: 2, inline(item.summary))
    show-blocks(item.blocks)
  }
}

#title(breakable(doc.title))
#aside(breakable(doc.byline) + if doc.reading != "" { linebreak() + breakable(doc.reading) })
#block(above: 1.5em, below: 0em, text(size: 19pt, weight: "bold", inline(doc.headline)))
#for section in doc.sections {
  heading(level: 1, section.title)
  show-blocks(section.blocks)
}
