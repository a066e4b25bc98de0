/* Stands in for dxc.exe. It copies a source and its header to the file after -Fo, and says that it ran. */
#include <direct.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int append(FILE *out, const char *path) {
    FILE *in = fopen(path, "rb");
    if (!in) return 0;
    for (int c; (c = fgetc(in)) != EOF;) fputc(c, out);
    fclose(in);
    return 1;
}

int main(int count, char **words) {
    const char *output = "", *entry = "";
    char folder[1024];
    for (int i = 1; i + 1 < count; i++) {
        if (!strcmp(words[i] + 1, "Fo")) output = words[i + 1];
        if (!strcmp(words[i] + 1, "E")) entry = words[i + 1];
    }
    FILE *out = fopen(output, "wb");
    if (!out) return 5;
    append(out, words[count - 1]);
    if (!append(out, "src/tint.h")) append(out, "lib/tint.h");
    if (!strcmp(entry, "tells_folder")) fputs(_strupr(_getcwd(folder, sizeof folder)), out);
    fclose(out);
    puts("ran");
    if (!strcmp(entry, "spawns")) return system("exit 0");
    return !strcmp(entry, "fails") ? 3 : 0;
}
