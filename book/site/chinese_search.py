"""Search in text that has no spaces. Each character and each pair of neighbours counts as a word.

A query is cut into the same pairs, so it finds any phrase, whatever a dictionary would make of it.
"""

import re

from sphinx.search.en import SearchEnglish


class SearchChinese(SearchEnglish):
    lang = "zh"
    js_splitter_code = r"""
var splitQuery = (query) =>
  (query.match(/[\u4e00-\u9fff]+|(?:(?![\u4e00-\u9fff])[\p{L}\p{N}_])+/gu) ?? []).flatMap((run) =>
    /^[\u4e00-\u9fff]{3}/.test(run) ? [...run.slice(1)].map((c, i) => run[i] + c) : [run]);
"""

    def split(self, input: str) -> list[str]:
        singles = re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", input)
        return singles + re.findall(r"(?=([\u4e00-\u9fff]{2}))", input)
