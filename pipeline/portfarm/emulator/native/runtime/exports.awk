# Reads `nm -D` of a real library. Writes a stub for each of its functions to OUT.c, and their versions to OUT.ld.
# A stub reports a gap. It is weak, so a definition replaces it. A per-thread name is an alias of its plain twin,
# since the default stream's kind changes nothing where work runs as it is submitted.
# A BLAS library's function is an alias of the blas folder's, where the listing has that too, but for cuBLAS's first
# API: there the plain twin of a "_v2" name has other parameters.
# hipRTC's functions, which take at most eight words, are forwarded.
BEGIN {
  code = out ".c"
  script = out ".ld"
  print "void portfarm_lacks(const char*); void* portfarm_rtc(const char*); typedef long W;" > code
  print "#define FORWARD(name) W name(W a, W b, W c, W d, W e, W f, W g, W h) { \\" > code
  print "  return ((W(*)(W, W, W, W, W, W, W, W))portfarm_rtc(#name))(a, b, c, d, e, f, g, h); }" > code
}

$2 == "T" && $3 ~ /^portfarm_blas_/ { routines[$3] }

$2 ~ /^[TW]$/ && $3 ~ /^(_*hip|_Z[0-9]+hip|roc|miopen|nccl|_*cu|nvml)/ {
  split($3, parts, /@+/)
  name = parts[1]
  if (seen[name]++) next
  if (parts[2]) names[parts[2]] = names[parts[2]] " " name ";"
}

function define(name, routine) {
  routine = name
  sub(/^(cu|hip)blas/, "portfarm_blas_", routine)
  sub(/_v2$/, "", routine)
  if (routine in routines && !(out == "cublas" && (name "_v2") in seen)) {
    print name " = " routine ";" > script
  } else if (match(name, /_(spt|ptsz|ptds)$/) && out ~ /^(amdhip64|cudart)$/) {
    print name " = " substr(name, 1, RSTART - 1) ";" > script
  } else if (name ~ /^hiprtc/) {
    printf "FORWARD(%s)\n", name > code
  } else {
    printf "__attribute__((weak)) void %s(void) { portfarm_lacks(\"%s\"); }\n", name, name > code
  }
}

END {
  for (name in seen) define(name)
  print "VERSION {" > script
  for (version in names) print version " { global:" names[version] " };" > script
  print "portfarm { global: portfarm_*; local: _Z*; }; }" > script
}
