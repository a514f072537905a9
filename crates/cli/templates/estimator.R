# An estimator for `intident run FILE --estimator 'Rscript THIS_FILE'`. It needs no package.
#
# Replace the body of `estimate`. Standard output carries the replies, so print with message().

# Estimates y = b0 + x %*% b in one trial, by the integral identification method.
#
# `x` is an N x n matrix. `bounds` has a column c(low, high) for each regressor, which is NA if they
# come from the sample. Returns `estimates` and optionally `std_errors`, each of length n + 1 with
# the intercept first, or NULL if the trial fails.
estimate <- function(x, y, t, bounds) {
  weights <- matrix(0, ncol(x), nrow(x))
  for (k in seq_len(ncol(x))) {
    limits <- if (anyNA(bounds[, k])) range(x[, k]) else bounds[, k]
    # A value within rounding error of a cut is in neither group.
    width <- diff(limits) / (t + 1) - 8 * .Machine$double.eps * max(abs(limits))
    lower <- x[, k] - limits[1] < width
    upper <- limits[2] - x[, k] < width
    if (!any(lower) || !any(upper)) return(NULL)
    weights[k, ] <- upper / sum(upper) - lower / sum(lower)
  }
  means <- colMeans(x)
  centred_x <- x - rep(means, each = nrow(x))
  scales <- sqrt(colMeans(centred_x^2))
  contrasts <- weights %*% (centred_x / rep(scales, each = nrow(x)))
  if (rcond(contrasts) < 1e-12) return(NULL)

  # The estimates are linear in y: gains %*% y.
  slope_gains <- solve(contrasts, weights) / scales
  gains <- rbind(1 / nrow(x) - means %*% slope_gains, slope_gains)
  estimates <- drop(gains %*% (y - mean(y)))
  residuals <- y - mean(y) - centred_x %*% estimates[-1]
  estimates[1] <- estimates[1] + mean(y)
  variance <- sum(residuals^2) / max(nrow(x) - ncol(x) - 1, 0)
  list(estimates = estimates, std_errors = sqrt(variance * rowSums(gains^2)))
}

# Reads a request's line of JSON, or returns NULL if the input has closed.
read_request <- function(input) {
  bytes <- raw()
  while (!identical(byte <- readBin(input, "raw"), charToRaw("\n"))) {
    if (length(byte) == 0) return(NULL)
    bytes <- c(bytes, byte)
  }
  header <- gsub("null", "[NA,NA]", gsub(" ", "", rawToChar(bytes)))
  get_numbers <- function(key) {
    text <- sub(paste0('.*"', key, '":([^"}]*).*'), "\\1", header)
    scan(text = gsub("[][,]", " ", text), quiet = TRUE)
  }
  sapply(c("trials", "observations", "regressors", "t", "bounds"), get_numbers, simplify = FALSE)
}

# Formats the vector `key` of each of `fits` as a JSON list.
format_trials <- function(fits, key) {
  format_trial <- function(fit) {
    values <- fit[[key]]
    if (is.null(values) || !all(is.finite(values))) return("null")
    paste0("[", paste(sprintf("%.17g", values), collapse = ","), "]")
  }
  paste0('"', key, '":[', paste(vapply(fits, format_trial, ""), collapse = ","), "]")
}

input <- file("stdin", "rb")
while (!is.null(request <- read_request(input))) {
  n <- request[["regressors"]]
  fits <- lapply(seq_len(request[["trials"]]), function(trial) {
    values <- readBin(input, "double", request[["observations"]] * (n + 1), endian = "little")
    rows <- matrix(values, ncol = n + 1, byrow = TRUE)
    bounds <- matrix(request[["bounds"]], nrow = 2)
    estimate(rows[, seq_len(n), drop = FALSE], rows[, n + 1], request[["t"]], bounds)
  })
  cat("{", format_trials(fits, "estimates"), ",", format_trials(fits, "std_errors"), "}\n", sep = "")
  flush(stdout())
}
