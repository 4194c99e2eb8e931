mrirecon_layer(engine SIZE 8)
target_link_libraries(mrirecon_engine PUBLIC mrirecon_pipelines mrirecon_io)
if(MRIRECON_SANITIZE)
  # GCC 12 warns falsely inside <regex> when it instruments it.
  target_compile_options(mrirecon_engine PRIVATE -Wno-maybe-uninitialized)
endif()
