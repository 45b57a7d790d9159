// The document arrives as JSON. Only formulas, which hold no user text, are evaluated.
#let doc = json(bytes(sys.inputs.document))
#let quiet = rgb("#565e68")
#let rule = rgb("#d0d5db")
#let wash = rgb("#f3f4f6")
#let accent = rgb("#1f6fb2")
#let tones = (critical: rgb("#b3261e"), warning: rgb("#8a5200"), note: quiet)

#set document(title: doc.title)
#set text(font: "Libertinus Serif", size: 10pt, lang: "en", ligatures: false)
#set smartquote(enabled: false)
#set par(leading: 0.6em, spacing: 0.95em)
#set page(paper: "a4", margin: (x: 20mm, y: 18mm), footer: context {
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
// As a character, the break would get into the text that a reader copies or searches.
#show "\u{200b}": box()
#let inline(spans) = for (style, words) in spans {
  if style == "label" { emph(breakable(words)) } else if style == "strong" { strong(words) } else { breakable(words) }
}
#let aside(body) = text(size: 9pt, fill: quiet, body)

// Shrinks content that is wider than the page.
#let fitted(body) = layout(space => {
  let width = measure(body).width
  if width > space.width { scale(space.width / width * 100%, reflow: true, box(width: width, body)) } else { body }
})

// The caption stands beside a narrow picture, and below a wide one.
#let captioned(picture, caption) = layout(space => {
  let words = par(aside(inline(caption)))
  if measure(picture).width + 130pt < space.width {
    grid(columns: (auto, 1fr), gutter: 16pt, align: bottom, picture, words)
  } else { fitted(picture); words }
})

// Each place is a share of the width.
#let bar(places) = pdf.artifact(box(width: 100%, height: 7pt, if places != none {
  let (value, low, high, no-skill) = places
  place(horizon, line(length: 100%, stroke: 0.6pt + rule))
  place(horizon, dx: low * 100%, line(length: (high - low) * 100%, stroke: 4.5pt + accent.lighten(55%)))
  place(horizon, dx: value * 100% - 2pt, circle(radius: 2pt, fill: accent))
  if no-skill != none { place(horizon, dx: no-skill * 100% - 0.5pt, rect(width: 1pt, height: 10pt, fill: black)) }
}))
#let bar-scale(ticks) = pdf.artifact(box(width: 100%, height: 6pt, for (at, name) in ticks {
  place(dx: at * 100% - 10pt, box(width: 20pt, align(center, text(fill: quiet, name))))
}))

#let figures(item) = {
  let caption = aside(inline(item.caption) + if item.bars != none { " " + inline(item.bars.key) })
  let (widths, numeric) = (item.widths, item.numeric)
  let header = item.header.map(title => strong(inline(title)))
  let rows = (item.rows + item.footer).map(row => row.map(((words, detail)) => table.cell(breakable: false, {
    inline(words)
    if detail.len() > 0 { linebreak(); text(size: 0.86em, fill: quiet, inline(detail)) }
  })))
  if item.bars != none {
    let second(row, cell) = (row.first(), cell, ..row.slice(1))
    (widths, numeric) = (second(widths, 22), second(numeric, false))
    header = second(header, bar-scale(item.bars.ticks))
    rows = rows.zip(item.bars.rows).map(((row, places)) => second(row, bar(places)))
  }
  // A digit is about 0.47 em wide, and the text is 480 pt across.
  set text(size: calc.min(9.5pt, 480pt / (0.47 * item.widths.sum())), number-width: "tabular")
  set par(leading: 0.4em)
  block(sticky: true, above: 1.3em, below: 0.6em, caption)
  block(below: 1.3em, breakable: item.rows.len() > 8, table(
    columns: widths.map(width => width * 1fr),
    align: numeric.map(numeric => if numeric { right } else { left }),
    inset: (x, _) => (left: if x == 0 { 0pt } else if numeric.at(x) { 2pt } else { 9pt }, right: 0pt, y: 3.4pt),
    stroke: (_, y) => (top: if y <= 1 or y == item.rows.len() + 1 { 0.6pt + quiet } else { 0.3pt + rule }, bottom: 0.6pt + quiet),
    table.header(..header),
    ..rows.join(default: ()),
  ))
}

#let heatmap(grid) = {
  set text(size: 9pt, number-width: "tabular")
  let margin(words) = if grid.total == "" { () } else { (text(fill: quiet, words),) }
  table(
    columns: grid.columns.len() + 1 + margin("").len(),
    align: (x, _) => horizon + if x == 0 { right } else { center },
    inset: (x: if grid.columns.len() > 10 { 3.5pt } else { 8pt }, y: if grid.rows.len() > 5 or grid.total == "" { 3.5pt } else { 6pt }),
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
    par(if item.tone == "aside" { aside(words) } else if item.tone == "lead" { text(size: 11pt, words) } else { words })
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
      if item.grids.len() == 1 { captioned(heatmap(item.grids.first()), item.caption) } else {
        grid(columns: (1fr,) * 4, gutter: 10pt, ..item.grids.map(one => { block(below: 2pt, strong(breakable(one.title))); fitted(heatmap(one)) }))
        par(aside(inline(item.caption)))
      }
    })
  } else if item.kind == "figure" {
    block(breakable: false, spacing: 1.4em, captioned(stack(dir: ltr, spacing: 6pt, ..item.charts.map(((svg, width)) => {
      image(bytes(svg), format: "svg", width: width * 0.68pt, alt: item.description)
    })), item.caption))
  } else if item.kind == "formula" {
    block(breakable: false, spacing: 1em, layout(space => {
      let chain(joint) = math.equation(block: true, alt: item.description, eval(item.steps.slice(0, 2).join(" & ") + joint + item.steps.slice(2).join(" "), mode: "math").body)
      show math.equation: set align(left)
      let (width, meaning) = (measure(chain(" ")).width, aside(inline(item.meaning)))
      if width + 160pt < space.width {
        set par(leading: 0.4em)
        grid(columns: (1fr, 150pt), align: horizon, chain(" "), meaning)
      } else {
        if item.meaning.len() > 0 { block(below: 0.8em, meaning) }
        if width > space.width { fitted(chain(" \\ & ")) } else { chain(" ") }
      }
    }))
  } else if item.kind == "fold" {
    heading(level: 2, inline(item.summary))
    show-blocks(item.blocks)
  }
}

#title(breakable(doc.title))
#aside(breakable(doc.byline) + if doc.reading != "" { linebreak() + breakable(doc.reading) })
#block(above: 1.5em, below: 1.2em, text(size: 19pt, weight: "bold", inline(doc.headline)))
#for (at, section) in doc.sections.enumerate() {
  // The headline stands for the first title, which only the bookmarks need.
  if at == 0 { place(hide(heading(level: 1, section.title))) } else { heading(level: 1, section.title) }
  show-blocks(section.blocks)
}
