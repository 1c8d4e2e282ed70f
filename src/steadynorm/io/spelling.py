"""Names of samples, columns and rows: what they commonly are, and how they get respelled."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.types import Scale

# No value, wherever they stand. Among numbers, a few more words mean that too.
MISSING_WORDS = frozenset(
    {"", "na", "nan", "-nan", "null", "n/a", "<na>"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
_ENDINGS = re.compile(
    r"(?:[._]?(?:ReadsPerGene|Aligned(?:\.sortedByCoord)?)\.out|_GeneView|\.genes\.results"
    r"|\.isoforms\.results|\.rna_seq\.\w*star_gene_counts|\.rcc"
    r"|\.(?:gz|cel|txt|tsv|csv|tab|gpr|soft|xlsx?|parquet|bam|sam|cram|sf|counts?|htseq|sorted)"
    r"|\.(?:raw|mzml|mzxml|htrms|wiff2?)|(?<=\d)\.d)$",
    re.IGNORECASE,
)
_ACCESSION = re.compile(r"(?:GSM|[SED]R[RXS])\d+(?![^\W_])", re.IGNORECASE)
_TCGA_PATIENT = re.compile(r"tcga\.\w\w\.\w{4}")


def file_stem(name: str) -> str:
    """`raw/GSM1_x.CEL.gz` gives `GSM1_x`. A name without a known ending stays whole."""
    stem = name
    while (shorter := _ENDINGS.sub("", stem)) not in (stem, ""):
        stem = shorter
    return stem if stem == name else re.split(r"[/\\]", stem.rstrip("/\\"))[-1]


def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(names: Sequence[str], *wanted: str) -> int | None:
    """The place of the first of `wanted` that is among `names`, however it is spelled."""
    keys = [column_key(name) for name in names]
    return next((keys.index(key) for key in map(column_key, wanted) if key in keys), None)


def respelled(name: str) -> str:
    """What is left of a name once R, a spreadsheet or a typist has had it."""
    plain = unicodedata.normalize("NFKC", file_stem(name)).casefold().removeprefix("'")
    plain = re.sub(r"[\s._/-]+", ".", plain)
    return re.sub(r"^x?0*(?=\d)", "", plain)  # R puts an X before a digit; Excel drops zeros


def accession(name: str) -> str:
    found = _ACCESSION.match(file_stem(name))
    return found[0].upper() if found else name


_SPELLINGS: Sequence[Callable[[str], str]] = (str, file_stem, respelled, accession)


def match_names(
    names: Sequence[str], others: Sequence[str | None], *, barcodes: bool = True
) -> list[int | None]:
    """For each name, its place in `others`: exactly, or by a spelling unique on both sides."""
    places: list[int | None] = [None] * len(names)
    for spell in _SPELLINGS:
        ours, theirs = [spell(name) for name in names], [spell(other or "") for other in others]
        our_counts, their_counts, taken = Counter(ours), Counter(theirs), set(places)
        free = {key: at for at, key in enumerate(theirs) if key and at not in taken}
        for index, key in enumerate(ours):
            if places[index] is None and our_counts[key] == their_counts[key] == 1:
                places[index] = free.get(key)
        if None not in places:
            return places
    for at, place in _match_barcodes(names, others).items() if barcodes else ():
        if places[at] is None and place not in places:
            places[at] = place
    return places


def _match_barcodes(names: Sequence[str], others: Sequence[str | None]) -> dict[int, int]:
    """A TCGA barcode may be cut after the patient, the sample, the vial or any later part."""
    by_patient: dict[str, list[tuple[int, str]]] = {}
    for place, code in enumerate(respelled(other or "") for other in others):
        if patient := _TCGA_PATIENT.match(code):
            by_patient.setdefault(patient[0], []).append((place, code))
    pairs = [
        (at, place)
        for at, name in enumerate(map(respelled, names) if by_patient else ())
        for place, code in by_patient.get(_patient(name), ())
        if name.startswith(code) or code.startswith(name)
    ]
    ours, theirs = Counter(at for at, _ in pairs), Counter(place for _, place in pairs)
    return {at: place for at, place in pairs if ours[at] == theirs[place] == 1}


def _patient(name: str) -> str:
    found = _TCGA_PATIENT.match(name)
    return found[0] if found else name


def affixes(name: str) -> Iterator[tuple[str, str, str]]:
    """The ways to cut words off a name's start or end: what goes before, what stays, what after."""
    cuts = list(re.finditer(r"[\W_]+", name))[:12]
    for start in [0, *(cut.end() for cut in cuts)]:
        for end in [len(name), *(cut.start() for cut in cuts)]:
            stem = name[start:end]
            # `Sample_1` must not become `1`, which any column of numbers in a sheet would match.
            if stem not in ("", name) and not (start and stem.isdecimal()):
                yield name[:start], stem, name[end:]


def without_shared_affixes(names: Sequence[str]) -> Iterator[list[str]]:
    """The names without words that all of them start or end with, the least change first."""
    cuts = sorted(affixes(names[0]), key=lambda cut: -len(cut[1])) if len(names) > 1 else []
    for before, _, after in cuts:
        if all(name.startswith(before) and name.endswith(after) for name in names):
            yield [name[len(before) : len(name) - len(after)] for name in names]


def shared_start(names: Sequence[Sequence[str]]) -> int:
    """How many letters, or words, all names begin with."""
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*names, strict=False))))


def is_misspelling(name: str, other: str) -> bool:
    """Whether two names differ by a slip within a word.

    Another number, another initial (`P1_T`, `P1_N`) or a syllable more (`untreated`) makes
    another sample.
    """
    first, second = (re.findall(r"[^\W\d_]+|[1-9]\d*", n.casefold()) for n in (name, other))
    return len(first) == len(second) and all(
        a == b
        or (
            not (a + b)[0].isdecimal()
            and a[0] == b[0]
            and abs(len(a) - len(b)) < 2
            and SequenceMatcher(None, a, b).ratio() > 0.8
        )
        for a, b in zip(first, second, strict=True)
    )


def name_test(names: Iterable[str]) -> Callable[[str], bool]:
    """A test of whether a name could be one of `names`."""

    def spellings(name: str) -> tuple[str, str]:
        return _patient(respelled(name)), accession(name)

    keys = {key for name in names for key in spellings(name)}
    return lambda name: bool(keys) and not keys.isdisjoint(spellings(name))


def repeats(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


class Exclusions:
    """The names given to --exclude, as a test that remembers which of them it has met."""

    def __init__(self, names: str | Iterable[str] = ()):
        self.names = [names] if isinstance(names, str) else [str(name) for name in names]
        self._met: set[str] = set()

    def __call__(self, sample: str) -> bool:
        spellings = {sample, file_stem(sample), accession(sample)}
        met = {name for name in self.names if name in spellings or file_stem(name) == sample}
        self._met |= met
        return bool(met)

    @property
    def unused(self) -> list[str]:
        return [name for name in self.names if name not in self._met]


class ColumnPattern:
    """The shell patterns given to --columns, as a test that remembers whether it was used."""

    def __init__(self, patterns: str | Iterable[str]):
        self.patterns = [patterns] if isinstance(patterns, str) else list(patterns)
        self.used = False

    def __call__(self, name: str) -> bool:
        self.used = True
        return any(name == pattern or fnmatchcase(name, pattern) for pattern in self.patterns)

    def choose(self, names: Sequence[str], among: Sequence[int], file: Path | None) -> list[int]:
        if chosen := [at for at in among if self(names[at])]:
            return chosen
        raise InputError(
            f"No column of numbers is named like {listing(self.patterns)}. "
            f"There are {listing((names[at] for at in among), most=12)}.",
            "Give --columns a pattern in quotes, in which * stands for any text.",
            file,
        )


_ID = re.compile(
    r"(id|idref|identifier|name|rownames?|index|(ensembl|entrez)(gene|transcript)?(id)?"
    r"|(gene|probe|probeset|feature|transcript|protein|mirna|target|tracking|spot|clone"
    r"|transcriptcluster|sample|uniprot|refseq)s?(ids?|names?|ref)?"
    r"|(gene|hgnc|mgi)?symbol|accession|hybridizationref|compositeelementref)"
)
_MAIN_ID = re.compile(r"id|idref|(gene|probe|probeset|feature|transcript)id")
_COUNTER = re.compile(r"(|x|x1|v1|unnamed0|index|row|no|nr|number)")
_FACT = re.compile(
    r"(entrez|ncbi|locuslink|ensembl|unigene|refseq|hgnc|omim|pubmed|taxon|genbank|uniprot).*"
    r"|(gene|probe|probeset|transcript|protein|feature|tax|spot|clone|go|array|cluster)"
    r"(id|ids|index|number|num|no|count|address|addressid)"
    r"|id|gi|(chr|chrom|chromosome|seqnames?|scaffold)(name)?|strand|locus|cytoband"
    r"|(gene|tx|transcript|probe|chrom|cds)?(start|end|stop)(pos|position|bp)?|pos|position"
    r"|.*length(bp|aa|nt)?|len|width|size|(percent|percentage)?(gene)?gc(content|percent)?|exons?"
    r"|(mw|molweight)(kda)?|calcpi|mz|(sequence)?coverage|n?(razor|unique)*(peptides|psms)|aas"
    r"|.*score|scoresequest.*|abundances?(ratio|count).*|n?proteingroups|n(proteotypic)?sequences"
    r"|g?weight|gorder|row|col|column|block|controltype|flags?|rank|version"
    r"|total|sum|mean|average|avg|median|sd|stdev|variance|cv|basemean|aveexpr|logcpm"
    r"|fc|.*(log2?fc|foldchange|fdr|padj)|lfcse|stat|.*[pq]val(ue)?|detection.*|.*detection|abscall"
    r"|description|notes?|remarks?|comments?|(gene)?(symbol|name|title|biotype|type)"
)
SYMBOL_COLUMNS = (
    *("symbol", "genesymbol", "genesymbols", "hgncsymbol", "mgisymbol", "externalgenename"),
    *("ilmngene", "geneshortname", "genename", "genenames", "gene", "genes", "pggenes"),
)
_LABEL = re.compile(
    r"(sample)?(group|class|condition|batch|label|treatment|phenotype|tissue|type|title|name)s?"
    r"|samples?|units?|compositeelementref"
)
_SUMMARY = re.compile(
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)
_SAMPLE_FACT = re.compile(
    r"rin|rqn|dv200|age(years)?|sex|gender|batch|pmi|bmi|dose|time(point)?|day|weight|stage|grade"
    r"|patient|subject|donor|replicate|lane|purity|survival"
)
_TEST = re.compile(r"fc|.*(log2?fc|foldchange|fdr|padj|adjpval(ue)?)|lfcse")
_QUANTITY = re.compile(
    r"count|[fr]pkm|[tcr]pm|intensit|lfq|ibaq|abundance|quantity|stderr|stdev"
    r"|(?<![a-z])(?:mean|avg|average)(?![a-z])"
)
_QUALIFIER = re.compile(r"norm|scaled|unique|razor|total|spectral|grouped|ms\d")
_LOG = r"(?<![a-z])(?<!\B-)log(?:arithms?|ged|s)?[\W_]{0,2}(?:(?:to |the |transformed\W+)*base\W*)?"
_OF_VALUES = r"(?![\d.]\d|\d|[\W_]*(?:fc|fold|[pq][\W_]?val|p\b|fdr))"  # not of a test's results
_LOGARITHMS: dict[Scale, str] = {
    "log2": rf"{_LOG}2{_OF_VALUES}|base\W*2 log",
    "log10": rf"{_LOG}10{_OF_VALUES}|base\W*10 log",
    "ln": r"natural[\W_]log|log\W*base\W*e\b|(?<![a-z])(?:log_?e\b|(?-i:ln)(?:\(|[ -]transf))",
}
_TOTAL = re.compile(r"(grand)?(total|sum)s?|mean|average|median|librarysize")


def names_ids(name: str) -> bool:
    return _ID.fullmatch(column_key(name)) is not None


def names_main_ids(name: str) -> bool:
    """As opposed to ids of another kind that come along, such as symbols."""
    return _MAIN_ID.fullmatch(column_key(name)) is not None


def names_a_counter(name: str) -> bool:
    """Whether R, pandas or a typist might give this name to a column of row numbers."""
    return _COUNTER.fullmatch(column_key(name)) is not None


def names_a_fact(name: str) -> bool:
    """Whether a column of this name describes the genes, even if it holds numbers."""
    return _FACT.fullmatch(column_key(name)) is not None


def names_labels(name: str) -> bool:
    """Whether a row of this name, right below the header, describes the samples."""
    return _LABEL.fullmatch(column_key(name)) is not None


def names_a_sample_fact(name: str) -> bool:
    """Whether a row of this name, at the top or the foot, is a number known of each sample."""
    return _SAMPLE_FACT.fullmatch(column_key(name)) is not None


def names_a_test(name: str) -> bool:
    return _TEST.fullmatch(column_key(name)) is not None


def quantity_words(name: str) -> frozenset[str]:
    """What a column's name says that it measures, as `s1_fpkm` does."""
    words = _QUANTITY.findall(name.lower())
    return frozenset(words and words + _QUALIFIER.findall(name.lower()))


def counts_leftover_reads(name: str) -> bool:
    """Whether this is one of the rows in which HTSeq and STAR count reads without a gene."""
    return _SUMMARY.fullmatch(name) is not None


def names_a_total(name: str) -> bool:
    return _TOTAL.fullmatch(column_key(name)) is not None


def names_a_spread(name: str) -> bool:
    return column_key(name) in {"sd", "stdev", "std", "se", "sem", "cv", "min", "max", "n", "count"}


def names_samples(name: str) -> bool:
    return (
        re.fullmatch(r"(sample|array|patient|subject)s?(ids?|names?)?", column_key(name))
        is not None
    )


def stated_scale(texts: Iterable[str]) -> Scale | None:
    """The logarithm that some words about the values name, if they name just one."""
    text = " ".join(dict.fromkeys(texts))
    named = [scale for scale, pattern in _LOGARITHMS.items() if re.search(pattern, text, re.I)]
    return named[0] if len(named) == 1 else None
