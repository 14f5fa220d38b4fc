"""Regular expressions. The playground runs the same ones, so JavaScript must read them alike."""

from ..corpus import profile

_LATIN = r"\p{Script=Latin}\p{M}"
_WORDLY = rf"{_LATIN}0-9_"
_START, _END = rf"(?<![{_WORDLY}])", rf"(?![{_WORDLY}])"
_IN_URL = rf"[{_WORDLY}\-.~:/?#@!$&'*+,;=%]"
_PATH = rf"(?:{_IN_URL}|\({_IN_URL}*\))*(?:[{_WORDLY}/=#%\-]|\({_IN_URL}*\))"
_LABEL = rf"[{_WORDLY}\-]{{1,63}}"
_TAIL = "\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f"  # an emoji's style, skin tone or region
_ATTRIBUTES = r"(?: [A-Za-z\-]+=[^<>]{1,500})? ?"
_TITLES = "Mrs?|Ms|Mx|Miss|Dr|Prof|Sen|Rep|Gov|Gen|Capt|Lt|Col|Sgt|Rev|Hr|Fr|Sra|Mme"
_DAY = "[0-3]?[0-9](?:st|nd|rd|th)?"
_CAPITALISED = rf"(?:[OD]['’])?(?=[{_LATIN}])\p{{Lu}}[{_LATIN}]*"

UNSPACED = r"[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]"
WORD = profile.WORD.pattern  # a word is looked up as it was counted
# Ligatures and radicals from PDFs, full-width letters and digits, and mathematical letters.
STYLED = "[\ufb00-\ufb06\u2e80-\u2fd5０-９Ａ-Ｚａ-ｚ\U0001d400-\U0001d7ff]+"
CUE = r"^WEBVTT|^[0-9:.,]+ --> [0-9:.,]+"  # a subtitle's times, and its place on the screen
BULLET = r"[\-–—]+(?![0-9])|[•·▪◦*>#+]+ |[0-9]{1,3}[.)] |\[[0-9:.,> \-]+\]"
EMOJI = (
    r"(?:\p{Regional_Indicator}|[0-9#*]\ufe0f?\u20e3"
    rf"|(?![©®™])[\p{{Extended_Pictographic}}♪♫][{_TAIL}]*\u200d?)+|(?<![^ ])[:;]-?[()DP](?![^ ])"
)
TAG = rf"</?[A-Za-z][A-Za-z0-9]*{_ATTRIBUTES}/?>"
LONE_TAG = (
    rf"<(?:[Bb][Rr]|hr|img){_ATTRIBUTES}>|(?=<[^<>]{{1,500}}/>){TAG}|\{{\\[^\{{\}}]{{1,99}}\}}"
)
CODE = "|".join([
    rf"{_START}(?:[A-Za-z]{{3,5}}://|[Ww]{{3}}\.){_PATH}",  # a web address
    rf"(?<![{_WORDLY}.%+\-])[{_WORDLY}.%+\-]{{1,64}}@{_LABEL}(?:\.{_LABEL}){{1,8}}",  # for mail
    rf"(?<![{_WORDLY}.@\-])(?:{_LABEL}\.){{1,8}}[a-z]{{2,4}}{_END}(?:/(?:{_PATH})?)?",  # a.py
    rf"(?<![^ (])(?:[@#$]|--|[~.]?/)[A-Za-z](?:{_PATH})?",  # @anna, $HOME, --help, /usr/bin
    r"`{1,3}[^`]{1,500}`{1,3}|\$?\{\{?[^\{\}]{0,99}\}\}?|&(?:amp|lt|gt);",
    rf"%(?:[0-9]\$|\([a-z_]+\))?[0-9.]{{0,4}}[sdf@]{_END}",
])  # fmt: skip

# The kinds of span, in order of precedence. `rules_for` fills in the words in capitals.
SPANS = {
    "code": CODE,
    "close": r"(?=</)TAG|\]\([^ ()]{1,500}\)|[)\]）】]",
    "open": r"TAG|!?\[|[(（【]",
    "emphasis": rf"{_START}(?:\*{{1,3}}|_{{1,3}}|~~)(?! )|(?<! )(?:\*{{1,3}}|_{{1,3}}|~~){_END}",
    "date": rf"{_START}(?:{_DAY}\.? (?:of |de )?(?:MONTH)(?:,? (?:de )?[0-9]{{4}})?"
    rf"|(?:MONTH) (?:{_DAY}(?:,? [0-9]{{4}})?|[0-9]{{4}})){_END}(?![.,:][0-9])"
    r"|(?<![0-9])(?:[0-9]{4}年)?(?:1[0-2]|0?[1-9])月(?:[0-3]?[0-9][日号號])?"
    rf"|{_START}(?:(?:[0-9]{{1,2}}[./]){{2}}[0-9]{{4}}|[0-9]{{4}}(?:-[0-9]{{2}}){{2}}){_END}",
    "time": rf"{_START}(?:1[0-2]|0?[1-9])(?:[:.][0-5][0-9])? ?[AaPp]\.?[Mm]{_END}(?:\.(?!$))?",
    "ordinal": rf"{_START}[0-9]+(?:st|nd|rd|th){_END}",
    "name": "NAME",
    "identifier": rf"{_START}\p{{Sc}}?(?=[{_WORDLY}.]{{0,40}}?(?:[{_LATIN}][0-9_]|[0-9][{_LATIN}]"
    rf"|\p{{Ll}}\p{{Lu}}))[{_WORDLY}]*[{_LATIN}0-9](?:\.[0-9][{_LATIN}0-9]*)*"  # iPhone, 5kg
    r"|(?<=[a-z] [A-Z][a-z]+ |ersion |ection |hapter )[0-9]+(?:\.[0-9]{1,2})+(?![0-9%])",
    "number": r"(?:[0-9]{1,12}(?:\.[0-9]{1,9})?[千百]?[万萬亿億千]){1,4}"
    rf"|(?:(?<![{_WORDLY}.,)%\-])[\-−+])?\p{{Sc}}?[0-9]+(?:(?:[.,:/\-–]| (?=[0-9]{{3}}))[0-9]+)*"
    r"(?: ?(?:%|\p{Sc}(?![0-9])|°[CF]?))?",
    "unknown": rf"{_START}[{_LATIN}]*(?=\p{{L}})UNKNOWN(?:[{_LATIN}]|(?=\p{{L}})UNKNOWN)*|UNKNOWN",
}
TITLE = rf"(?:{_TITLES}|Professor|President|Doctor|Uncle|Aunt)\.? "
NAME = (
    rf"{_START}(?!{TITLE}|I(?![{_LATIN}.])|[A-Z][a-z]+day{_END})(?:St\. )?{_CAPITALISED}"
    rf"(?:(?:[ \-]|(?<={_START}\p{{Lu}})\. ?| (?:v[ao]n|d[aeiu]|de[lr]|la|bin) )(?!I(?![{_LATIN}]))"
    rf"{_CAPITALISED}){{0,9}}(?:-[0-9]+| [0-9]+(?:\.[0-9]+)+)?{_END}"  # COVID-19, Python 3.11
)
LATIN_WORDS = rf"{_START}[{_LATIN}][{_WORDLY}]*(?:[ .'\-][{_WORDLY}]+){{0,9}}"
OPENING = r"""(?:^|[:"“„«(\[]|[.?!] )(?:<[^<>]*>|[^\p{L}\p{N},])*$"""  # before a first word

# A stop, what closes after it, and a look at the next word.
STOP = (
    r"(?<stop>\p{Sentence_Terminal}{1,9}|】(?<=^【[^】]*】)|\](?<=^\[\p{L}+\])(?= \p{Lu}))"
    r"""(?<closers>(?:\]\([^ ()]*\)|["'”’»)\]」』）】*_]|[“«](?![^ ])|</[A-Za-z]+>)*)"""
    r"(?=(?<gap>[ <]?))(?=(?:<[^<>]{1,500}>|[^\p{L}\p{N}]){0,20}(?<next>\p{L}\.|[\p{L}\p{N}]+))"
)
NEVER_LAST = rf"(?<![\p{{L}}.])(?:{_TITLES}|Mt|vs|cf|e\.g|i\.e|approx|ca|bzw|vgl|z\. ?B)$"
NEVER_LAST += "|^[0-9]{0,3}$"  # a list's number
DAY = r"(?<![0-9.,])[0-9]{1,2}$"  # in German, as in `im 4. Stock`, a dot makes it an ordinal
ABBREVIATION = (
    r"(?<![\p{L}\p{N}'’])(?:(?:\p{LC}{1,2}\.)+\p{LC}|(?!I)\p{LC}|(?<!\p{Ll} )I|etc|usw|min|hrs|dept"
    r"|Inc|Ltd|Co|Corp|[JSN]r|St|Str|Ave|Rd|Blvd|Fig|Vol|est"
    r"|Jan|Feb|Mar|Apr|Aug|Sept?|O[ck]t|Nov|De[cz])$"
)
CLAUSE_END = r" ?[,;:\-–—，；：、]? ?$"
GAP = rf"([,;:] | [\-–—] |[，；：、])| |(?<={UNSPACED})(?={UNSPACED})"  # the group ends a clause
QUOTE_PAIRS = list(zip('"“„«「', '"”“»」', strict=True))
