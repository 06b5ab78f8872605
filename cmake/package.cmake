# What `make install` and `make package` put where.
file(STRINGS src/base/version.h version_line REGEX "MUSTER_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
set(CMAKE_INSTALL_LIBDIR lib)
include(GNUInstallDirs)

install(TARGETS muster)
# In a folder of their own, these never hide an installed Ansible.
foreach(name IN LISTS compat_names)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/package/compat)
  file(CREATE_LINK ../../../bin/muster ${CMAKE_BINARY_DIR}/package/compat/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${CMAKE_BINARY_DIR}/package/compat ${CMAKE_BINARY_DIR}/library
  DESTINATION lib/muster USE_SOURCE_PERMISSIONS)

set(generated ${CMAKE_BINARY_DIR}/package)
add_custom_command(OUTPUT ${generated}/man1/muster.1 ${generated}/NOTICES
  COMMAND muster doc --man ${generated}/man1
  COMMAND ${CMAKE_CURRENT_LIST_DIR}/write-notices ${generated}/NOTICES ${CMAKE_BINARY_DIR}/page/node_modules
    libc6-dev libgcc-s1 ${agent_packages}
  DEPENDS muster cmake/write-notices VERBATIM)
add_custom_target(package_files DEPENDS ${generated}/NOTICES)
install(DIRECTORY ${generated}/man1 TYPE MAN)
install(FILES README.md CHANGELOG.md LICENSE ${generated}/NOTICES TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE
  REGEX examples/demo/site$ EXCLUDE)
install(DIRECTORY schemas DESTINATION share/muster)
install(DIRECTORY deploy/chart deploy/crds DESTINATION share/muster/deploy)
# The manual and the examples refer to these as they lie in a clone.
foreach(name schemas deploy)
  file(CREATE_LINK ../../muster/${name} ${generated}/${name} SYMBOLIC)
  install(FILES ${generated}/${name} TYPE DOC)
endforeach()

install(FILES deploy/package/muster.bash DESTINATION share/bash-completion/completions RENAME muster)
install(FILES deploy/package/_muster DESTINATION share/zsh/vendor-completions)
install(FILES deploy/package/muster.fish DESTINATION share/fish/vendor_completions.d)
install(FILES deploy/package/muster.sysusers DESTINATION lib/sysusers.d RENAME muster.conf)
install(FILES deploy/package/muster.service DESTINATION lib/systemd/system)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_VERSION ${version})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Brings machines, clusters and services to a declared state")
set(CPACK_PACKAGE_DESCRIPTION "Runs Ansible playbooks with no Python on the hosts, and delivery plans.")
set(CPACK_PACKAGE_CONTACT "The muster project")
set(CPACK_PACKAGE_FILE_NAME muster-${version}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES bin/muster)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded on first use, so the program's file does not name them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "openssh-client, libcurl4, libarchive13, libpq5, libevent-extra-2.1-7, libevent-openssl-2.1-7")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, git")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ansible-core, rsync")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
  ${CMAKE_SOURCE_DIR}/deploy/package/postinst ${CMAKE_SOURCE_DIR}/deploy/package/prerm)
include(CPack)
