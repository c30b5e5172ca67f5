# What `cmake --install` lays down, and the packages that `cpack` makes of it.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/jink)

# Installs those of the named targets that this build has. A host knows jink_<name> as jink::<name>.
function(jink_install_targets export_set)
  foreach(name ${ARGN})
    if(TARGET jink_${name})
      set_target_properties(jink_${name} PROPERTIES EXPORT_NAME ${name})
      install(TARGETS jink_${name} EXPORT ${export_set} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    endif()
  endforeach()
  install(EXPORT ${export_set} NAMESPACE jink:: DESTINATION ${config_folder})
endfunction()

# A component is exported apart, so that only a host that asks for it needs its dependencies.
jink_install_targets(jink-targets runtime shared cook_shared cook_program program)
if(TARGET jink_tbb)
  jink_install_targets(jink-tbb-targets tbb)
endif()
# The static cook needs the C++ library that it was built with, which a host of a standalone package does not have.
if(TARGET jink_cook AND NOT JINK_DEPENDENCIES)
  jink_install_targets(jink-cook-targets cook)
endif()
install(DIRECTORY engine/include/jink TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC OPTIONAL)

write_basic_package_version_file(jink-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/jink-config.cmake ${PROJECT_BINARY_DIR}/jink-config-version.cmake cmake/jink_cook.cmake
              cmake/jink_embed.cmake cmake/jink_embed.h.in DESTINATION ${config_folder})

# A pkg-config file finds everything from its own place, so the tarball may be unpacked anywhere.
function(jink_install_pkg_config name pc_cflags)
  file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  list(TRANSFORM ARGN PREPEND -l)
  list(JOIN ARGN " " pc_libs)
  configure_file(cmake/jink.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

jink_install_pkg_config(jink-static "" jink_runtime ${JINK_CXX_LIBRARIES})
if(JINK_BUILD_SHARED)
  jink_install_pkg_config(jink -DJINK_SHARED jink)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_CONTACT "The Jink authors")
  set(CPACK_PACKAGE_VENDOR "The Jink authors")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_SOURCE_DIR}/dist)
  set(CPACK_PACKAGE_FILE_NAME jink-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_DESCRIPTION "The runtime and its headers, the cooker as a library, and the cook and jink programs.")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS cook) # An unrelated build tool, whose program has the same name.
  # What a host needs to link jink::cook.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, zlib1g-dev")
  include(CPack)
endif()
