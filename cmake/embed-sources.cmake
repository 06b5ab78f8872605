# cmake -DOUTPUT=sources.c -DTABLE=NAME -DROOT=src -DFILES="PATH,..." -P embed-sources.cmake
# Writes a table of src/plugin/embedded.h's EmbeddedSource.
cmake_minimum_required(VERSION 3.25)
string(REPLACE "," ";" FILES "${FILES}")

foreach(path IN LISTS FILES)
  file(READ "${ROOT}/${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(MAKE_C_IDENTIFIER "${path}" name)
  string(APPEND texts "static const unsigned char ${name}[] = {${bytes}0};\n")
  string(APPEND rows "  {\"${path}\", {(const char *)${name}, sizeof ${name} - 1}},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"plugin/embedded.h\"\n${texts}"
  "const EmbeddedSource ${TABLE}[] = {\n${rows}  {0}};\n")
