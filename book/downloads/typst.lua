-- Each `::: name` of the manuscript becomes a call of the function of that name in book.typ.
function Div(div)
  local open = pandoc.RawBlock("typst", "#" .. div.classes[1] .. "[")
  return { open, table.unpack(div.content:clone() .. { pandoc.RawBlock("typst", "]") }) }
end

-- Typst attaches a label to what stands before it, so an empty anchor needs something to hold.
function Span(span)
  if #span.content == 0 then
    return pandoc.RawInline("typst", "#metadata(none)<" .. span.identifier .. ">")
  end
end

-- Typst gives the columns of a wide table equal room. Here each gets it by the length of its words.
function Table(tbl)
  local rows, lengths, widest, total = tbl.bodies[1].body, {}, 0, 0
  for column = 1, #tbl.colspecs do
    local sum, longest = 0, 0
    for _, row in ipairs(rows) do
      local length = pandoc.layout.real_length(pandoc.utils.stringify(row.cells[column].contents))
      sum, longest = sum + length, math.max(longest, length)
    end
    lengths[column] = math.max(sum / #rows, 12) + 12 -- room for a word and its page number
    widest, total = widest + longest, total + lengths[column]
  end
  if widest > 120 then
    for column, spec in ipairs(tbl.colspecs) do
      spec[2] = lengths[column] / total
    end
    return tbl
  end
end
