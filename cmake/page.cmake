# Defines `page`, the object that carries the web page inside muster: the table of src/server/page.h.
# Each build folder has its own copy of the few npm packages that the bundle needs.
set(page_folder ${CMAKE_BINARY_DIR}/page)
set(page_packages ${page_folder}/node_modules/.package-lock.json)

add_custom_command(OUTPUT ${page_packages}
  COMMAND sh -c "command -v npm >/dev/null || { echo \"$0\" >&2; exit 1; }"
    "npm is missing, and the web page needs it: run 'make setup' first"
  COMMAND ${CMAKE_COMMAND} -E make_directory ${page_folder}
  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/package.json ${CMAKE_SOURCE_DIR}/package-lock.json ${page_folder}
  COMMAND npm ci --prefix ${page_folder} --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error
  DEPENDS package-lock.json COMMENT "Installing the web page's packages" VERBATIM)

file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS web/*)
# The linter writes the types while tests run, which must not link muster anew under them.
list(FILTER page_sources EXCLUDE REGEX "[.]d[.]ts$")
add_custom_command(OUTPUT page_files.c
  COMMAND node ${CMAKE_SOURCE_DIR}/web/bundle.mjs ${page_folder}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=page_files.c -DTABLE=page_files -DROOT=${page_folder}/bundle
    -DFILES=index.html,app.js,app.css,icon.svg -P ${CMAKE_CURRENT_LIST_DIR}/embed-sources.cmake
  DEPENDS ${page_sources} ${page_packages} cmake/embed-sources.cmake
  COMMENT "Bundling the web page" VERBATIM)
add_library(page OBJECT ${CMAKE_BINARY_DIR}/page_files.c)
