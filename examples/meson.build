# meson setup build --pkg-config-path FOLDER_OF_THE_UNPACKED_ARCHIVE/lib/pkgconfig && meson compile -C build
project('examples', 'c')

shadercache = dependency('shadercache', version: '>= 0.1')
executable('driver', 'c-driver/driver.c', dependencies: shadercache)

# pkg-config puts a backslash before each space.
command = shadercache.get_variable('command').replace('\\ ', ' ')
custom_target('tiles.mesh.spv', input: 'vulkan/shaders/meshlets/tiles.mesh', output: '@PLAINNAME@.spv',
  depfile: '@PLAINNAME@.d', build_by_default: true,
  command: [command, 'compile', '--target', 'vulkan1.3', '@INPUT@', '-o', '@OUTPUT@',
    '-I', meson.current_source_dir() / 'vulkan/shaders/include', '--depfile', '@DEPFILE@'])
