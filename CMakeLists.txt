cmake_minimum_required(VERSION 3.25)
project(muster C ASM)

option(MUSTER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(MUSTER_FUZZ "With clang and MUSTER_SANITIZE: build the libFuzzer targets" OFF)
set(MUSTER_FUZZ_LEVEL 0 CACHE STRING "How much the fuzz targets are optimised")
set(MUSTER_COUNTS "" CACHE PATH "With clang: count the lines that run, in this folder")
option(MUSTER_WERROR "Make warnings errors" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include_directories(src)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes
  -Wmissing-prototypes -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  -ffunction-sections -fdata-sections -fstack-protector-strong $<$<BOOL:${MUSTER_WERROR}>:-Werror>)
if(MUSTER_SANITIZE)
  add_compile_definitions(MUSTER_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined
    "$<$<C_COMPILER_ID:GNU>:-static-libasan;-static-libubsan>")
else()
  add_compile_options(-O2 -g1)
  add_compile_definitions(_FORTIFY_SOURCE=2)
endif()

if(MUSTER_FUZZ)
  add_compile_options(-O${MUSTER_FUZZ_LEVEL} -fsanitize=fuzzer-no-link)
endif()

if(MUSTER_COUNTS)
  # The counters lie in a mapped file, so those of a process that is killed count too.
  add_compile_options(-O1 -fprofile-instr-generate=${MUSTER_COUNTS}/%m%c.profraw -fcoverage-mapping
    -fprofile-update=atomic "SHELL:-mllvm -runtime-counter-relocation")
  add_link_options(-fprofile-instr-generate)
endif()

# Records register themselves through the linker, so their files are linked as objects.
function(muster_objects target)
  list(TRANSFORM ARGN REPLACE "(.+)" "src/\\1/*.c")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${target} OBJECT ${sources})
endfunction()

# What both programs use.
file(GLOB_RECURSE common_sources CONFIGURE_DEPENDS src/base/*.c src/value/*.c src/wire/*.c
  src/http/*.c src/archive/*.c src/graphql/*.c)
add_library(common STATIC ${common_sources})
muster_objects(modules module)
muster_objects(controller config source store access plugin template report kube galaxy inventory
  host play resource plan server operator)
muster_objects(agent_main agent)
muster_objects(commands cli)
target_sources(controller PRIVATE src/library/loaded.c)

# Builds the files below src/ that match `pattern` into the controller, as the C table `table`.
function(muster_embed table pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/src src/${pattern})
  list(JOIN files , names)
  list(TRANSFORM files PREPEND src/)
  add_custom_command(OUTPUT ${table}.c
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${table}.c -DTABLE=${table} -DROOT=${CMAKE_SOURCE_DIR}/src
      -DFILES=${names} -P ${CMAKE_SOURCE_DIR}/cmake/embed-sources.cmake
    DEPENDS ${files} cmake/embed-sources.cmake VERBATIM)
  target_sources(controller PRIVATE ${CMAKE_BINARY_DIR}/${table}.c)
endfunction()

muster_embed(embedded_sources *.py)
muster_embed(schema_files server/*.yaml)

include(cmake/agents.cmake)
include(cmake/page.cmake)

set(controller_libraries controller agent_images page modules common yaml pcre2-8 crypto crypt utf8proc
  luajit-5.1 sqlite3 m)
add_executable(muster)
target_link_libraries(muster commands ${controller_libraries})
add_dependencies(muster dropin)

set(compat_names ansible ansible-playbook ansible-inventory ansible-vault ansible-galaxy ansible-doc ansible-config)
foreach(name IN LISTS compat_names)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/compat)
  file(CREATE_LINK ../muster ${CMAKE_BINARY_DIR}/compat/${name} SYMBOLIC)
endforeach()

include(cmake/package.cmake)

# All unit tests are one program, since each link takes longer than its tests.
file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.c)
add_executable(unit-tests EXCLUDE_FROM_ALL ${unit_sources})
target_link_libraries(unit-tests ${controller_libraries} cmocka)

# The tests call the Kubernetes client through this.
add_executable(kube-probe EXCLUDE_FROM_ALL tests/probe/kube.c)
target_link_libraries(kube-probe ${controller_libraries})
add_dependencies(unit-tests kube-probe)

# These link only with MUSTER_FUZZ, but the linter needs their compile commands in any build.
add_custom_target(fuzzers)
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
foreach(source IN LISTS fuzz_sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${source})
  target_compile_options(fuzz-${name} PRIVATE -Wno-missing-prototypes)
  target_link_libraries(fuzz-${name} ${controller_libraries} -fsanitize=fuzzer -fuse-ld=lld)
  add_dependencies(fuzzers fuzz-${name})
endforeach()
