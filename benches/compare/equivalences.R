# The R side of equivalences.py. It writes vegan's dune data into a folder, and beside them each
# peer's answer as NAME.txt, with the numbers row after row.
suppressMessages({
  library(vegan)
  library(cluster)
})
setwd(commandArgs(trailingOnly = TRUE)[1])
set.seed(1)
data(dune, dune.env)

answer <- function(name, values) {
  if (inherits(values, "dist")) values <- as.matrix(values)
  writeLines(sprintf("%.17g", as.numeric(t(as.matrix(values)))), paste0(name, ".txt"))
}

env <- dune.env
env$Use <- factor(env$Use, ordered = FALSE)
env$Moisture <- as.numeric(as.character(env$Moisture))
env$Manure <- as.numeric(as.character(env$Manure))
d <- vegdist(dune)
euclidean <- dist(dune)
design <- data.frame(
  w = rowSums(dune),
  plot = paste0("p", rep(1:10, each = 2)),
  half = rep(c("east", "west"), each = 10),
  row.names = rownames(dune)
)
write.csv(dune, "x.csv")
write.csv(env, "env.csv")
write.csv(cbind(env, design), "design.csv")
write.csv(as.matrix(d), "d.csv")
write.csv(as.matrix(euclidean), "e.csv")
write.csv2(as.matrix(d), "d2.csv")
write.table(as.matrix(d), "d.tab")

# Distances
answer("bray", d)
answer("jaccard", vegdist(dune, "jaccard", binary = TRUE))
answer("hellinger", dist(decostand(dune, "hellinger")))
answer("root", sqrt(d))
answer("total", dist(decostand(dune, "total")))
answer("wisconsin", vegdist(wisconsin(sqrt(dune))))
answer("aitchison", vegdist(dune, "aitchison", pseudocount = 1))
answer("horn", vegdist(dune, "horn"))
answer("yue_clayton", designdist(decostand(dune, "total"), "1 - J / (A + B - J)", terms = "quadratic"))
logarithms <- as.matrix(decostand(dune, "rclr", impute = FALSE))
answer("rclr", dist(replace(logarithms, is.na(logarithms), 0)))
answer("indices", rbind(specnumber(dune), diversity(dune), diversity(dune, "simpson")))
parts <- varpart(decostand(dune, "hellinger"), ~A1, ~Management, ~Use, data = env)
answer("varpart", parts$part$indfract$Adj.R.square[c(1:4, 6, 5, 7)])
answer("nested", adonis2(d ~ Management / Use, env, by = "terms", permutations = 9)$F[1:2])
answer("avgdist", avgdist(dune, 15, iterations = 400))
answer("daisy", daisy(env, "gower"))
write.csv(dune.env, "ordered.csv")
answer("daisy_ordered", daisy(dune.env, "gower"))
logical <- data.frame(depth = env$A1, wet = env$Moisture > 2, manured = env$Manure > 1)
write.csv(logical, "logical.csv")
answer("daisy_logical", suppressWarnings(daisy(logical, "gower")))
answer("daisy_symmetric", daisy(logical, "gower", type = list(symm = 2:3)))

# Maps
plain <- cmdscale(d, 2, eig = TRUE)
answer("cmdscale_points", plain$points)
answer("cmdscale_values", plain$eig[1:2])
weighted <- wcmdscale(d, 2, eig = TRUE, w = design$w)
answer("wcmdscale_points", weighted$points)
answer("wcmdscale_values", weighted$eig[1:2] / sum(design$w))
answer("lingoes", wcmdscale(d, 2, add = "lingoes"))
answer("cailliez", wcmdscale(d, 2, add = "cailliez"))

constrained <- function(name, fit) {
  answer(paste0(name, "_values"), fit$CCA$eig[1:2])
  answer(paste0(name, "_wa"), fit$CCA$wa[, 1:2])
  answer(paste0(name, "_r2"), RsquareAdj(fit)$r.squared)
  answer(paste0(name, "_f"), anova(fit, permutations = 9)$F[1])
}
constrained("dbrda", dbrda(d ~ Management + Condition(A1), env))
constrained("dbrda_large", dbrda(euclidean ~ Management + Condition(A1), env))
constrained("rda", rda(dune ~ Management + Condition(A1), env))
constrained("cca", cca(dune ~ Management, env))
answer("nmds", metaMDS(dune, autotransform = FALSE, trace = 0, try = 50)$stress)
answer("envfit", envfit(plain$points, env[c("A1", "Manure")], permutations = 0)$vectors$r)
answer("envfit_p", envfit(plain$points, env[c("A1", "Manure")], permutations = 9999)$vectors$pvals)

# Tests
shuffles <- 9999
one <- adonis2(d ~ Management, env, permutations = shuffles)
answer("adonis", c(one$F[1], one$R2[1]))
answer("adonis_p", adonis2(d ~ Use, env, permutations = shuffles)$`Pr(>F)`[1])
terms <- adonis2(d ~ Management * A1, env, by = "terms", permutations = 9)
answer("adonis_terms", terms[1:3, c("SumOfSqs", "R2", "F")])
margin <- adonis2(d ~ Management + A1, env, by = "margin", permutations = 9)
answer("adonis_margin", margin[1:2, c("SumOfSqs", "R2", "F")])
blocks <- how(blocks = factor(design$half), nperm = shuffles)
answer("adonis_blocks_p", adonis2(d ~ Use, env, permutations = blocks)$`Pr(>F)`[1])
# The F of the plots' stratum is that of the term against the plots within it.
nested <- adonis2(d ~ half + plot, design, by = "terms", permutations = 9)
answer("adonis_plots_f", (nested$SumOfSqs[1] / nested$Df[1]) / (nested$SumOfSqs[2] / nested$Df[2]))
plots <- how(plots = Plots(factor(design$plot), type = "free"), within = Within("none"), nperm = shuffles)
answer("adonis_plots_p", suppressMessages(adonis2(d ~ half, design, permutations = plots))$`Pr(>F)`[1])
for (centre in c("median", "centroid")) {
  spread <- betadisper(d, env$Management, type = centre, bias.adjust = TRUE)
  answer(paste0("betadisper_", centre), anova(spread)$`F value`[1])
}
answer("mantel", c(
  mantel(d, euclidean, permutations = 0)$statistic,
  mantel(d, euclidean, "spearman", permutations = 0)$statistic
))

# Clusters, on distances without ties and on counts of differences, which have many.
untied <- dist(matrix(rnorm(60), 20, dimnames = list(1:20, NULL)))
write.csv(as.matrix(untied), "untied.csv")
tied <- dist(dune > 0, "manhattan")
write.csv(as.matrix(tied), "tied.csv")
for (method in c("average", "complete", "single", "ward.D2")) {
  for (name in c("untied", "tied")) {
    tree <- hclust(get(name), method)
    answer(paste("heights", name, method, sep = "_"), tree$height)
    answer(paste("cutree", name, method, sep = "_"), cutree(tree, 6))
  }
}
medoids <- pam(d, 4)
answer("pam_objective", medoids$objective[["swap"]] * nrow(dune))
answer("pam_clusters", medoids$clustering)
