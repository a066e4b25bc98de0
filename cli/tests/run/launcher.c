/* usage: launcher LIBRARY [FUNCTION]
 * Opens a library privately and calls its main, as an interpreter does with an extension.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv) {
    /* The next after this program is the hook's own, which a dlsym called from inside the hook would pass over. */
    if (argc < 2 || dlsym(RTLD_NEXT, "dlsym") != dlsym(RTLD_DEFAULT, "dlsym")) {
        return 4;
    }
    int (*function)(int, char **) = NULL;
    *(void **)&function = dlsym(dlopen(argv[1], RTLD_NOW | RTLD_LOCAL), argc > 2 ? argv[2] : "main");
    return function ? function(1, argv) : 5;
}
