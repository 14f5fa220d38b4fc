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
