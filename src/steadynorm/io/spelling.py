"""Names of samples, columns and rows: what they commonly are, and how they get respelled."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

# No value, wherever they stand. Among numbers, a few more words mean that too.
MISSING_WORDS = frozenset(
    {"", "na", "nan", "-nan", "null", "n/a", "<na>"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
_ENDINGS = re.compile(
    r"(?:[._]?(?:ReadsPerGene|Aligned(?:\.sortedByCoord)?)\.out|_GeneView|\.genes\.results"
    r"|\.(?:gz|cel|txt|tsv|csv|tab|gpr|soft|xlsx?|parquet|bam|sam|sf|counts?|htseq|sorted))$",
    re.IGNORECASE,
)
_ACCESSION = re.compile(r"(?:GSM|[SED]R[RXS])\d+(?![^\W_])", re.IGNORECASE)


def file_stem(name: str) -> str:
    """`raw/GSM1_x.CEL.gz` gives `GSM1_x`. A name without a known ending stays whole."""
    stem = name
    while (shorter := _ENDINGS.sub("", stem)) not in (stem, ""):
        stem = shorter
    return stem if stem == name else re.split(r"[/\\]", stem)[-1]


def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(names: Sequence[str], *wanted: str) -> int | None:
    """The place of the first of `wanted` that is among `names`, however it is spelled."""
    keys = [column_key(name) for name in names]
    return next((keys.index(key) for key in map(column_key, wanted) if key in keys), None)


def respelled(name: str) -> str:
    """What is left of a name once R, a spreadsheet or a typist has had it."""
    plain = unicodedata.normalize("NFKC", file_stem(name)).casefold()
    plain = re.sub(r"[\s._/-]+", ".", plain)
    return re.sub(r"^x?0*(?=\d)", "", plain)  # R puts an X before a digit; Excel drops zeros


def accession(name: str) -> str:
    found = _ACCESSION.match(file_stem(name))
    return found[0].upper() if found else name


_SPELLINGS: Sequence[Callable[[str], str]] = (str, file_stem, respelled, accession)


def match_names(names: Sequence[str], others: Sequence[str | None]) -> list[int | None]:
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
            break
    return places


def name_test(names: Iterable[str]) -> Callable[[str], bool]:
    """A test of whether a name could be one of `names`."""
    keys = {spell(name) for name in names for spell in (respelled, accession)}
    return lambda name: bool(keys) and (respelled(name) in keys or accession(name) in keys)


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
    r"|(log2?)?(fc|foldchange)|lfcse|stat|fdr|padj|.*[pq]val(ue)?|detection.*|.*detection|abscall"
    r"|description|notes?|remarks?|comments?|(gene)?(symbol|name|title|biotype|type)"
)
SYMBOL_COLUMNS = (
    *("symbol", "genesymbol", "genesymbols", "hgncsymbol", "mgisymbol", "externalgenename"),
    *("ilmngene", "geneshortname", "genename", "genenames", "gene", "genes"),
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
