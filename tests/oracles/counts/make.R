# Writes small studies of counts and of beads, and R's answers to them. Run in this folder.
suppressMessages({library(edgeR); library(DESeq2); library(tximport)})
set.seed(13)
save <- function(x, name) {
  file <- gzfile(paste0(name, ".tsv.gz"), "w")
  write.table(data.frame(id = rownames(x), signif(x, 10), check.names = FALSE), file,
              sep = "\t", quote = FALSE, row.names = FALSE)
  close(file)
}

# Twelve libraries, up to twentyfold apart in depth. Every gene passes the filter.
sheet <- data.frame(sample = sprintf("s%02d", 1:12), group = rep(c("a", "b"), 6),
                    pair = rep(1:6, each = 2))
write.table(sheet, "sheet.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
genes <- 600
change <- rnorm(genes, 1) * (runif(genes) < 0.25)
mean <- outer(exp(rnorm(genes, 4.2, 1.6)), c(0.1, exp(rnorm(11, 0, 0.4)))) *
  2^outer(change, sheet$group == "b")
counts <- matrix(rnbinom(genes * 12, mu = mean, size = rchisq(genes, 8) * 2), genes,
                 dimnames = list(sprintf("g%03d", 1:genes), sheet$sample))
counts <- counts[rowSums(cpm(counts) > 15e6 / median(colSums(counts))) >= 6, ]
save(counts, "counts")
y <- calcNormFactors(DGEList(counts))
save(cbind(tmm = setNames(y$samples$norm.factors, sheet$sample),
           median_ratio = estimateSizeFactorsForMatrix(counts)), "factors")
for (design in c("groups", "pairs")) {
  x <- model.matrix(if (design == "pairs") ~group + factor(pair) else ~group, sheet)
  top <- topTable(eBayes(lmFit(voom(y, x), x)), "groupb", number = Inf, sort.by = "none")
  save(cbind(log2_fold_change = setNames(top$logFC, rownames(top)), t = top$t,
             p_value = top$P.Value), paste0("voom_", design))
}

# Four Salmon samples of 120 transcripts in 40 genes, some without reads in some or all samples.
map <- data.frame(transcript = sprintf("t%03d", 1:120), gene = sprintf("g%02d", sample(rep(1:40, 3))))
write.table(map, "transcripts.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
bases <- round(exp(rnorm(120, 7.3, 0.7)))
level <- exp(rnorm(120, 5, 1.5)) * (map$gene != "g01")
files <- setNames(file.path("salmon", paste0("s", 1:4), "quant.sf"), paste0("s", 1:4))
for (at in 1:4) {
  reads <- round(level * rgamma(120, 2, 2) * (map$gene != "g02" | at > 1), 3)
  effective <- round(bases * runif(120, 0.7, 0.9), 3)
  dir.create(dirname(files[at]), recursive = TRUE, showWarnings = FALSE)
  write.table(data.frame(Name = map$transcript, Length = bases, EffectiveLength = effective,
                         TPM = round(1e6 * prop.table(reads / effective), 6), NumReads = reads),
              files[at], sep = "\t", quote = FALSE, row.names = FALSE)
}
for (kind in c("no", "lengthScaledTPM"))
  save(tximport(files, "salmon", tx2gene = map, countsFromAbundance = kind, dropInfReps = TRUE,
                importer = read.delim)$counts, paste0("tximport_", kind))

# Three bead arrays of 800 probes and 200 negative controls.
negative <- rep(c(FALSE, TRUE), c(800, 200))
signal <- exp(rnorm(1000, 5, 2)) * (runif(1000) < 0.5 & !negative)
beads <- round(sapply(1:3, function(at) signal * at + rnorm(1000, 60 + 30 * at, 6 + 3 * at)), 2)
dimnames(beads) <- list(sprintf("p%04d", 1:1000), paste0("b", 1:3))
save(beads, "beads")
detection <- apply(beads, 2, function(x) sapply(x[!negative], function(v) mean(x[negative] > v)))
save(nec(beads, ifelse(negative, "negative", "regular"))[!negative, ], "nec_controls")
save(nec(beads[!negative, ], detection.p = detection), "nec_detection")
