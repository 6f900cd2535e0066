# zkpoly::zkpoly links the library. zkpoly::loader gives only the headers, for a program that opens it at run time.
if(TARGET zkpoly::loader)
  return()
endif()

get_filename_component(zkpoly_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(zkpoly::loader INTERFACE IMPORTED)
set_target_properties(zkpoly::loader PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${zkpoly_PREFIX}/include"
  INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")

add_library(zkpoly::zkpoly SHARED IMPORTED)
set_target_properties(zkpoly::zkpoly PROPERTIES
  IMPORTED_LOCATION "${zkpoly_PREFIX}/lib/libzkpoly.so"
  IMPORTED_SONAME libzkpoly.so
  INTERFACE_LINK_LIBRARIES zkpoly::loader)
