# cmake -B build -DCMAKE_PREFIX_PATH=FOLDER_OF_THE_UNPACKED_ARCHIVE && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(examples C)

find_package(shadercache 0.1 REQUIRED)

add_executable(driver c-driver/driver.c)
target_link_libraries(driver PRIVATE shadercache::shadercache)

shadercache_add_shaders(shaders TARGET vulkan1.3
    SOURCES vulkan/shaders/raster/model.vert vulkan/shaders/raster/model.frag vulkan/shaders/meshlets/tiles.mesh
    INCLUDE_DIRECTORIES vulkan/shaders/include)
install(FILES ${shaders_BINARIES} DESTINATION share/shaders)
