/* usage: host PLUGIN unload|exit|exit-busy, or host PLUGIN expect KEY... */
#include <string.h>
#include <windows.h>

int main(int count, char **words) {
    for (char round = 'a'; round <= 'c' && count > 2; round++) {
        HMODULE plugin = LoadLibraryA(words[1]);
        void (*use_cache)(char, int) = (void (*)(char, int))(void (*)(void))GetProcAddress(plugin, "use_cache");
        void (*expect)(const char *) = (void (*)(const char *))(void (*)(void))GetProcAddress(plugin, "expect");
        if (!plugin || !use_cache || !expect) {
            return 2;
        }
        if (!strcmp(words[2], "expect")) {
            for (int word = 3; word < count; word++) {
                expect(words[word]);
            }
            return 0;
        }
        if (strcmp(words[2], "unload")) {
            /* Exiting kills the other threads wherever they are, and then calls DllMain. */
            use_cache('x', !strcmp(words[2], "exit-busy"));
            return 0;
        }
        use_cache(round, 0);
        FreeLibrary(plugin);
        /* A thread whose code has gone would crash in this time. One that is idle ends, and lets the plugin go. */
        for (int tenths = 0; tenths < 5 || GetModuleHandleA(words[1]); tenths++) {
            if (tenths == 200) {
                return 3;
            }
            Sleep(100);
        }
    }
    return count <= 2;
}
