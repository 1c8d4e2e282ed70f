# Writes a 2 x 2 study with repeated measures, and limma's answers to it. Run in this folder.
library(limma)
set.seed(23)
save <- function(x, name) write.table(format(x, digits = 13, trim = TRUE), name,
                                      sep = "\t", quote = FALSE, row.names = FALSE)
genes <- 200
sheet <- data.frame(genotype = rep(c("WT", "KO"), each = 8), drug = rep(c("none", "drug"), 8),
                    animal = rep(1:8, each = 2), site = sample(rep(c("x", "y"), 8)),
                    kit = sample(rep(c("p", "q", "r"), length.out = 16)))[-16, ]
n <- nrow(sheet)
cell <- factor(paste(sheet$genotype, sheet$drug, sep = "."),
               c("WT.none", "WT.drug", "KO.none", "KO.drug"))
noise <- matrix(rnorm(genes * n), genes) + matrix(rnorm(genes * 8), genes)[, sheet$animal]
noise[, 5] <- noise[, 5] + 2 * rnorm(genes)
noise[1:30, ] <- noise[1:30, ] + rep(0.7 * rnorm(n), each = 30)
effects <- matrix(rnorm(genes * 4) * (runif(genes * 4) < 0.3), genes)
effects[31:50, 4] <- effects[31:50, 4] + 1
full <- round(runif(genes, 4, 12) + effects[, cell] + 0.2 * sqrt(5 / rchisq(genes, 5)) * noise, 3)
gaps <- full
gaps[runif(length(gaps)) < 0.1] <- NA
weights <- matrix(round(exp(rnorm(length(full), sd = 0.4)), 2), genes)
save(sheet, "sheet.tsv")
for (name in c("full", "gaps", "weights")) save(as.data.frame(get(name)), paste0(name, ".tsv"))

cells <- model.matrix(~ 0 + cell)
batches <- model.matrix(~ 0 + cell + site + kit, sheet)
wanted <- cbind(interaction = c(1, -1, -1, 1), average = c(-1, -1, 1, 1) / 2)
padded <- function(x) rbind(wanted, matrix(0, ncol(x) - 4, 2))
# With gaps or weights contrasts.fit only approximates, so the contrast is made a coefficient.
as_coefficient <- function(x) contrastAsCoef(x, padded(x)[, 1])$design
answer <- function(fit, k) data.frame(log2_fold_change = fit$coefficients[, k], t = fit$t[, k],
                                      p_value = fit$p.value[, k])[1:60, ]

fit <- contrasts.fit(lmFit(full, batches), padded(batches))
x <- as_coefficient(cells)
quality <- arrayWeights(full, cells)
# With subjects, the two programs' models are the same where a subject's values share a weight.
by_animal <- weights[, sheet$animal]
answers <- list(
  interaction = answer(eBayes(fit), 1), average = answer(eBayes(fit), 2),
  treat = answer(treat(fit, lfc = log2(1.5)), 1),
  weighted = answer(eBayes(lmFit(gaps, x, weights = weights)), 1),
  sample_weighted = answer(eBayes(lmFit(full, x, weights = quality)), 1),
  correlated = answer(eBayes(lmFit(gaps, x, weights = by_animal, block = sheet$animal,
                                   correlation = 0.4)), 1))
save(do.call(rbind, Map(cbind, case = names(answers), answers)), "tests.tsv")

shared <- function(...) duplicateCorrelation(..., block = sheet$animal)$consensus.correlation
save(data.frame(full = shared(full, cells), gaps = shared(gaps, cells),
                batches = shared(full, batches), weighted = shared(full, cells, weights = by_animal)),
     "correlation.tsv")
save(data.frame(full = quality, batches = arrayWeights(full, batches),
                gaps = arrayWeights(gaps, cells),
                weighted = arrayWeights(full, cells, weights = weights, method = "reml")),
     "sample_weights.tsv")

sets <- c(list(1:30, 31:50, c(7, 90)), lapply(c(5, 12, 40, 120), sample, x = genes))
ranked <- function(...) camera(full, sets, cells, wanted[, 1], use.ranks = TRUE, sort = FALSE, ...)
fixed <- ranked()
own <- ranked(inter.gene.cor = NA)
save(data.frame(rows = sapply(sets, paste, collapse = ","), direction = tolower(fixed$Direction),
                p_value = fixed$PValue, correlation = own$Correlation, strict_p_value = own$PValue),
     "camera.tsv")
