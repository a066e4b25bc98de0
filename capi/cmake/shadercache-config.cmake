# find_package(shadercache) gives:
#   shadercache::shadercache   the shared library
#   shadercache::static        the static one, where it is installed
#   SHADERCACHE_COMMAND        the command's path
#   shadercache_add_shaders()

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)
get_filename_component(_shadercache_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_shadercache_prefix "${_shadercache_prefix}/../../.." ABSOLUTE)

if(NOT TARGET shadercache::shadercache)
    add_library(shadercache::shadercache SHARED IMPORTED)
    target_include_directories(shadercache::shadercache INTERFACE "${_shadercache_prefix}/include")
    if(NOT WIN32)
        set_target_properties(shadercache::shadercache PROPERTIES
            IMPORTED_LOCATION "${_shadercache_prefix}/lib/libshadercache.so.1"
            IMPORTED_SONAME libshadercache.so.1)
    else()
        set_target_properties(shadercache::shadercache PROPERTIES
            IMPORTED_LOCATION "${_shadercache_prefix}/bin/shadercache.dll"
            IMPORTED_IMPLIB "${_shadercache_prefix}/lib/shadercache.lib")
    endif()
endif()

if(NOT TARGET shadercache::static AND EXISTS "${_shadercache_prefix}/lib/libshadercache.a")
    add_library(shadercache::static STATIC IMPORTED)
    set_target_properties(shadercache::static PROPERTIES
        IMPORTED_LOCATION "${_shadercache_prefix}/lib/libshadercache.a"
        INTERFACE_INCLUDE_DIRECTORIES "${_shadercache_prefix}/include"
        INTERFACE_LINK_LIBRARIES "pthread;dl;m")
endif()

# When cross-compiling, this is one that the building machine can run.
find_program(SHADERCACHE_COMMAND shadercache HINTS "${_shadercache_prefix}/bin" NO_CMAKE_FIND_ROOT_PATH)
unset(_shadercache_prefix)

include("${CMAKE_CURRENT_LIST_DIR}/shadercache-add-shaders.cmake" NO_POLICY_SCOPE)
cmake_policy(POP)
