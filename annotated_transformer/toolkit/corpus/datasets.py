"""The named data sets: Multi30k, Tatoeba, WMT14 and `lab`."""

import gzip
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import langcodes

from annotated_transformer.data.lab import lab_sentences
from annotated_transformer.errors import InputError
from . import download, languages
from .file import File
from .formats import aligned_rows, read_single
from .holdout import hold_out, source_key
from .pairs import Corpus, Pair, Reading, ReadOptions, Row

MULTI30K_URL = (
    "https://raw.githubusercontent.com/multi30k/dataset/"
    "a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/"
)
MULTI30K_SHA256 = {
    "test_2016_flickr.de.gz": "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8",
    "test_2016_flickr.en.gz": "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
    "test_2016_flickr.fr.gz": "6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90",
    "train.de.gz": "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
    "train.en.gz": "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
    "train.fr.gz": "622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c",
    "val.de.gz": "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
    "val.en.gz": "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
    "val.fr.gz": "ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9",
}
TATOEBA_URL = "https://www.manythings.org/anki/"
# Where Tatoeba names one variety of a language that has a two-letter code.
_TATOEBA_CODES = {
    "zh": "cmn",
    "fa": "pes",
    "ms": "zsm",
    "sw": "swh",
    "lv": "lvs",
    "no": "nob",
    "fil": "tgl",
}
WMT14_URL = "https://www.statmt.org/"
WMT14_ARCHIVES = [  # address, SHA-256, members
    (
        "wmt13/training-parallel-europarl-v7.tgz",
        "0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7",
        "training/europarl-v7.de-en",
    ),
    (
        "wmt13/training-parallel-commoncrawl.tgz",
        "c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5",
        "commoncrawl.de-en",
    ),
    (
        "wmt14/training-parallel-nc-v9.tgz",
        "cb8953f292298e6877ae433c98912b927cb0766b303f4540512ddd286c748485",
        "training/news-commentary-v9.de-en",
    ),
]

_Found = tuple[Callable[[], Iterator[Row]], list[Path]]  # the rows, and the files behind them


def _multi30k(split: str, source: str, target: str) -> _Found:
    stem = {"train": "train", "valid": "val", "test2016": "test_2016_flickr"}[split]
    names = [f"{stem}.{lang}.gz" for lang in (source, target)]
    paths = [download.fetch(f"multi30k/{n}", MULTI30K_URL + n, MULTI30K_SHA256[n]) for n in names]
    return lambda: aligned_rows(File(paths[0]), File(paths[1])), paths


def _lab(split: str, source: str, target: str) -> _Found:
    pairs = [(s.english, s.german)[:: 1 if source == "en" else -1] for s in lab_sentences(split)]
    return lambda: enumerate(((first, second) for first, second in pairs), 1), []


def _tatoeba(split: str, source: str, target: str) -> _Found:
    if "en" not in (source, target):
        raise InputError(f"tatoeba pairs each language with en, so it has no {source} to {target}")
    other = target if source == "en" else source
    try:
        code = _TATOEBA_CODES.get(other) or langcodes.Language.get(other).to_alpha3()
    except (LookupError, ValueError) as error:
        raise InputError(f"{other} is not a language code that tatoeba could have") from error
    path = download.fetch(f"tatoeba/{code}-eng.zip", f"{TATOEBA_URL}{code}-eng.zip")
    columns = ("1", "2") if source == "en" else ("2", "1")
    whole = Corpus(str(path), read_single(File(path), ReadOptions(columns=columns, header=False)))

    @cache
    def held() -> list[Pair]:
        return hold_out(whole, 2 * max(1, min(1000, len(whole) // 20)))

    def rows() -> Iterator[Row]:
        if split == "train":
            keys = {source_key(source) for source, _ in held()}
            return enumerate((pair for pair in whole if source_key(pair[0]) not in keys), 1)
        half = len(held()) // 2
        return enumerate(held()[:half] if split == "valid" else held()[half:], 1)

    return rows, [path]


def _newstest(split: str, lang: str) -> Path:
    name = f"newstest/{split}.{lang}.gz"
    if path := download.find(name):
        return path
    test_set = {"newstest2013": "wmt13", "newstest2014": "wmt14/full"}[split]
    origin = f"`sacrebleu -t {test_set} -l en-de --echo {'src' if lang == 'en' else 'ref'} | gzip`"
    download.check_online(name, origin)
    from sacrebleu import utils

    try:
        if lang == "en":
            found = utils.get_source_file(test_set, "en-de")
        else:
            found = utils.get_reference_files(test_set, "en-de")[0]
    except (OSError, SystemExit) as error:  # sacreBLEU exits when a checksum fails
        raise download.unavailable(
            name, origin, f"sacreBLEU's download failed ({error})"
        ) from error
    return download.store(name, gzip.compress(Path(found).read_bytes(), mtime=0))


def _wmt14(split: str, source: str, target: str) -> _Found:
    if split != "train":
        paths = [_newstest(split, source), _newstest(split, target)]
        return lambda: aligned_rows(File(paths[0]), File(paths[1])), paths
    paths, sides = [], []
    for address, sha256, stem in WMT14_ARCHIVES:
        paths.append(download.fetch(f"wmt14/{Path(address).name}", WMT14_URL + address, sha256))
        sides.append([File(paths[-1], f"{stem}.{lang}") for lang in (source, target)])

    def rows() -> Iterator[Row]:
        joined = chain.from_iterable(aligned_rows(*files) for files in sides)
        return enumerate((row for _, row in joined), 1)

    return rows, paths


@dataclass(frozen=True)
class _DataSet:
    load: Callable[[str, str, str], _Found]
    langs: tuple[str, ...]  # empty: any
    valid: str
    test: str
    about: str


DATA_SETS = {
    "multi30k": _DataSet(
        _multi30k,
        ("en", "de", "fr"),
        "valid",
        "test2016",
        "image captions (Elliott et al. 2016, 2017); for non-commercial research and education",
    ),
    "lab": _DataSet(_lab, ("en", "de"), "valid", "test", "synthetic: made by a small grammar"),
    "tatoeba": _DataSet(
        _tatoeba, (), "valid", "test", "by the contributors of tatoeba.org; CC BY 2.0 FR"
    ),
    "wmt14": _DataSet(
        _wmt14, ("en", "de"), "newstest2013", "newstest2014", "from the WMT 2014 shared task"
    ),
}


def open_named(text: str, options: ReadOptions, purpose: str) -> Corpus:
    """Open `name` or `name:split`. With no split, `purpose` picks train, valid or test."""
    name, _, split = text.partition(":")
    data = DATA_SETS[name]
    aliases = {"val": data.valid, "valid": data.valid, "test": data.test}
    split = aliases.get(split or purpose, split or purpose)
    if split not in ("train", data.valid, data.test):
        raise InputError(
            f"{name} has no split {split!r}: it has train, {data.valid} and {data.test}"
        )
    source, target = (
        lang and languages.primary(lang) for lang in (options.source_lang, options.target_lang)
    )
    source = source or ("de" if target == "en" else "en")
    target = target or ("de" if source == "en" else "en")
    if source == target:
        raise InputError(f"the source and the target language are both {source}")
    if data.langs and not {source, target} <= set(data.langs):
        raise InputError(f"{name} has {', '.join(data.langs)}, so it has no {source} to {target}")
    found = cache(lambda: data.load(split, source, target))
    metadata = {"about": data.about, "columns": f"{source} and {target}"}
    reading = Reading(lambda: found()[0](), source, target, metadata, by_line=True)
    valid = (lambda: open_named(name, options, "valid")) if split == "train" else None
    return Corpus(f"{name}:{split}", reading, lambda: found()[1], valid, by_name=True)
