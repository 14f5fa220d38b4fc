"""Regular expressions. The playground runs the same ones, so JavaScript must read them alike."""

_LATIN = r"\p{Script=Latin}0-9"
_IN_URL = rf"[{_LATIN}\-._~:/?#@!$&'*+,;=%]"
_PATH = rf"(?:{_IN_URL}|\({_IN_URL}*\))*(?:[{_LATIN}/=_#%\-]|\({_IN_URL}*\))"
_LABEL = rf"[{_LATIN}\-]{{1,63}}"
_TAIL = "\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f"  # an emoji's style, skin tone or region

UNSPACED = r"[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]"
ADDRESS = (
    rf"(?<![{_LATIN}])(?:[A-Za-z]{{3,5}}://|[Ww]{{3}}\.){_PATH}"
    rf"|(?<![{_LATIN}._%+\-])[{_LATIN}._%+\-]{{1,64}}@{_LABEL}(?:\.{_LABEL}){{1,8}}"
    rf"|(?<![{_LATIN}.@\-])(?:{_LABEL}\.){{1,8}}(?:com|org|net|edu|gov|info|io|de|cn|uk)"
    rf"(?![{_LATIN}])(?:/(?:{_PATH})?)?"
)
EMOJI = (
    r"(?:\p{Regional_Indicator}|[0-9#*]\ufe0f?\u20e3"
    rf"|(?![©®™])[\p{{Extended_Pictographic}}♪♫][{_TAIL}]*\u200d?)+"
    r"|(?<![^ ])[:;]-?[()DP](?![^ ])"
)
TAG = r"</?[A-Za-z][A-Za-z0-9]*(?: [A-Za-z\-]+=[^<>]{1,500})? ?/?>|\{\\[a-z][^\{\}]{0,100}\}"
CLOSING_TAG = r"^</|^<[Bb][Rr]"
BULLET = r"[\-–—]+(?![0-9])|[•·▪◦*>#]+ |[0-9]{1,3}[.)] "
# A subtitle's times may be followed by words that place it on the screen.
CUE = r"^WEBVTT|^[0-9:.,]+ --> [0-9:.,]+"
# Hidden from the sentence splitter, which would keep a whole quotation in one piece.
QUOTE = r"""["“”„«»‘()\[\]「」『』（）]|(?<!\p{L})['’]|['’](?!\p{L})"""
AFTER_STOP = r"""(?:["'”’»)\]」』）]|[“«](?![^ ])|</[A-Za-z]+>)*"""
LOWER_CASE_WORD = r"(?<![\p{L}\p{N}'’\-])\p{Ll}"
THOUSANDS = r"(?<![\d.,])\d{1,3}(?:[.,'’ \xa0\u202f]\d{3})+(?!\d)"
# Ligatures and radicals from PDFs, full-width letters and digits, and mathematical letters.
STYLED = "[\ufb00-\ufb06\u2e80-\u2fd5０-９Ａ-Ｚａ-ｚ\U0001d400-\U0001d7ff]+"

# What the model is given in place of an address: names that translations keep.
STAND_INS = ["Tom", "Bob", "Ken", "Jim"]
QUOTE_PAIRS = list(zip('"“„«(（「', '"”“»)）」', strict=True))
