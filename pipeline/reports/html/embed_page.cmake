# Turns the files of PAGE into OUTPUT, the entries of a C++ map from name to content. Run with -P.
#
# The scripts become one script.js and the styles one style.css. script.hash and style.hash are the
# words by which the page's Content-Security-Policy allows these two and nothing else.

function(base64_of_hex hex result)
  set(digits "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
  # The 64 hex digits of a SHA-256 fill 43 digits of six bits, and the 44th is padding.
  string(REGEX MATCHALL "..." triples "${hex}00")
  foreach(triple IN LISTS triples)
    foreach(shift 6 0)
      math(EXPR number "(0x${triple} >> ${shift}) & 63")
      string(SUBSTRING "${digits}" ${number} 1 digit)
      string(APPEND text "${digit}")
    endforeach()
  endforeach()
  string(REGEX REPLACE ".$" "=" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(add_entry name content)
  file(APPEND ${OUTPUT} "{\"${name}\", R\"page_file(${content})page_file\"},\n")
endfunction()

function(add_bundle name ending)
  foreach(file IN LISTS ARGN)
    file(READ ${file} part)
    string(APPEND bundle "${part}")
  endforeach()
  # In one module, all names are in scope already.
  string(REGEX REPLACE "\nimport [^;]*;" "" bundle "${bundle}")
  string(SHA256 hex "${bundle}")
  base64_of_hex(${hex} hash)
  add_entry(${name}.${ending} "${bundle}")
  add_entry(${name}.hash "sha256-${hash}")
endfunction()

file(WRITE ${OUTPUT} "")
file(GLOB templates RELATIVE ${PAGE} ${PAGE}/*.html)
foreach(name IN LISTS templates)
  file(READ ${PAGE}/${name} content)
  add_entry(${name} "${content}")
endforeach()

file(GLOB styles ${PAGE}/style/*.css)
add_bundle(style css ${styles})

file(GLOB scripts ${PAGE}/script/*.js)
list(REMOVE_ITEM scripts ${PAGE}/script/main.js)
add_bundle(script js ${scripts} ${PAGE}/script/main.js)
