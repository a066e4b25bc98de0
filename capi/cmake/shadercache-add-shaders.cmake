# shadercache_add_shaders(<name> TARGET <api> SOURCES <file>...
#     [OUTPUT_DIRECTORY <folder>] [INCLUDE_DIRECTORIES <folder>...] [DEFINITIONS <name>[=<value>]...] [OPTIONS <option>...])
#
# Adds the target <name>, which compiles all the files in one run, and sets <name>_BINARIES to the paths of their SPIR-V.
function(shadercache_add_shaders name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET;OUTPUT_DIRECTORY" "SOURCES;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS")
    if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT arg_TARGET OR NOT arg_SOURCES)
        message(FATAL_ERROR "usage: shadercache_add_shaders(<name> TARGET <api> SOURCES <file>... [OUTPUT_DIRECTORY <folder>] "
            "[INCLUDE_DIRECTORIES <folder>...] [DEFINITIONS <name>[=<value>]...] [OPTIONS <option>...])")
    elseif(NOT SHADERCACHE_COMMAND)
        message(FATAL_ERROR "The shadercache command was not found. Set SHADERCACHE_COMMAND to its path.")
    elseif(NOT DEFINED arg_OUTPUT_DIRECTORY)
        set(arg_OUTPUT_DIRECTORY "${name}")
    endif()
    cmake_path(ABSOLUTE_PATH arg_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE OUTPUT_VARIABLE output)
    string(REGEX REPLACE "/$" "" output "${output}")

    set(options "")
    foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
        cmake_path(ABSOLUTE_PATH folder NORMALIZE)
        list(APPEND options -I "${folder}")
    endforeach()
    foreach(definition IN LISTS arg_DEFINITIONS)
        list(APPEND options -D "${definition}")
    endforeach()

    set(sources "")
    foreach(source IN LISTS arg_SOURCES)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        if(IS_DIRECTORY "${source}" OR source MATCHES "\\.shader_test$")
            message(FATAL_ERROR "shadercache_add_shaders takes one file for each stage, which ${source} is not.")
        endif()
        list(APPEND sources "${source}")
    endforeach()
    list(REMOVE_DUPLICATES sources)
    _shadercache_name_binaries(binaries "${output}" "${sources}")

    # A command line has room for only so many paths on Windows. A binary that stays the same is not touched, so the
    # stamp shows when the command last ran.
    set(base "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}-shaders")
    list(JOIN sources "\n" lines)
    file(GENERATE OUTPUT "${base}.txt" CONTENT "${lines}\n")
    add_custom_command(OUTPUT "${base}.stamp" BYPRODUCTS ${binaries}
        COMMAND "${SHADERCACHE_COMMAND}" compile --target "${arg_TARGET}" --list "${base}.txt" -o "${output}/"
            --depfile "${base}.d" --depfile-target "${base}.stamp" ${options} ${arg_OPTIONS}
        COMMAND "${CMAKE_COMMAND}" -E touch "${base}.stamp"
        DEPENDS ${sources} "${base}.txt" "${SHADERCACHE_COMMAND}"
        DEPFILE "${base}.d"
        COMMENT "Compiling shaders for ${name}"
        VERBATIM)
    add_custom_target("${name}" ALL DEPENDS "${base}.stamp" SOURCES ${sources})
    set("${name}_BINARIES" "${binaries}" PARENT_SCOPE)
endfunction()

# As the command names them: by the file's name or, if two folders have files of one stem, by its path from the
# closest folder that holds them all.
function(_shadercache_name_binaries result output sources)
    set(paths "")
    set(stems "")
    set(real_stems "")
    unset(common)
    foreach(source IN LISTS sources)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET source FILENAME file)
        file(REAL_PATH "${folder}" folder)
        string(REGEX REPLACE
            "(\\.(vert|tesc|tese|geom|frag|comp|task|mesh|rgen|rint|rahit|rchit|rmiss|rcall))\\.glsl$" "\\1" file "${file}")
        list(APPEND paths "${folder}/${file}")
        string(REGEX REPLACE "\\.[^.]*$" "" stem "${file}")
        string(TOLOWER "${stem}" stem)
        list(APPEND stems "${stem}")
        list(APPEND real_stems "${folder}/${stem}")
        if(NOT DEFINED common)
            set(common "${folder}")
        endif()
        cmake_path(IS_PREFIX common "${folder}" holds)
        while(NOT holds AND NOT common MATCHES "/$")
            cmake_path(GET common PARENT_PATH common)
            cmake_path(IS_PREFIX common "${folder}" holds)
        endwhile()
    endforeach()
    foreach(kind stems real_stems)
        list(REMOVE_DUPLICATES ${kind})
        list(LENGTH ${kind} ${kind})
    endforeach()

    set(binaries "")
    foreach(path IN LISTS paths)
        if(stems EQUAL real_stems)
            cmake_path(GET path FILENAME path)
        else()
            cmake_path(RELATIVE_PATH path BASE_DIRECTORY "${common}")
        endif()
        list(APPEND binaries "${output}/${path}.spv")
    endforeach()
    set("${result}" "${binaries}" PARENT_SCOPE)
endfunction()
