# The installed tree. Its parts find each other by relative paths, so it can be moved.

include(CMakePackageConfigHelpers)

set(modules ${CMAKE_INSTALL_LIBDIR}/mrirecon)
foreach(module mrirecon_cuda mrirecon_dicom mrirecon_mpi)
  if(TARGET ${module})
    # The toolkit and a cluster's MPI mostly lie outside the loader's path.
    set_target_properties(${module} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${module} LIBRARY DESTINATION ${modules})
  endif()
endforeach()

if(MRIRECON_COMMAND)
  install(TARGETS mrirecon)
endif()

if(MRIRECON_PYTHON)
  set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")
  install(TARGETS _core LIBRARY DESTINATION .)
  install(TARGETS mrirecon_library LIBRARY NAMELINK_SKIP)
  if(TARGET mrirecon_cuda)
    # This is where pip puts NVIDIA's libraries, for CUDA 13 and for 12.
    set(from_pip cu13 cufft cusparse)
    list(TRANSFORM from_pip REPLACE "(.+)" "$ORIGIN/../../../nvidia/\\1/lib")
    set_target_properties(mrirecon_cuda PROPERTIES INSTALL_RPATH "${from_pip}")
  endif()
  return()
endif()

if(MRIRECON_COMMAND AND NOT CMAKE_CROSSCOMPILING)
  # The command writes these from its table of options.
  set(manual_page ${PROJECT_BINARY_DIR}/mrirecon.1)
  set(completion ${PROJECT_BINARY_DIR}/mrirecon.bash)
  add_custom_command(OUTPUT ${manual_page} ${completion} DEPENDS mrirecon
                     COMMAND mrirecon reference man > ${manual_page}
                     COMMAND mrirecon reference bash > ${completion})
  add_custom_target(mrirecon_reference ALL DEPENDS ${manual_page} ${completion})
  install(FILES ${manual_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME mrirecon)
endif()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/mrirecon)
install(TARGETS mrirecon_library EXPORT mrirecon FILE_SET HEADERS)
install(EXPORT mrirecon NAMESPACE mrirecon:: FILE mrirecon-config.cmake DESTINATION ${package})
write_basic_package_version_file(mrirecon-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/mrirecon-config-version.cmake DESTINATION ${package})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/mrirecon RENAME copyright)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/mrirecon)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/mrirecon)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The mrirecon developers")
  set(CPACK_PACKAGE_DESCRIPTION "The command, the C++ library and its headers. Research software, not a medical device.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
