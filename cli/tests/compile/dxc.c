/* Stands in for dxc. It copies a source and its header to the file after -Fo. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int version(void); /* From the library beside it. */

static int append(FILE *out, const char *path) {
    FILE *in = fopen(path, "r");
    if (!in) return 0;
    for (int c; (c = fgetc(in)) != EOF;) fputc(c, out);
    fclose(in);
    return 1;
}

int main(int count, char **words) {
    const char *output = "", *entry = "";
    for (int i = 1; i + 1 < count; i++) {
        if (!strcmp(words[i] + 1, "Fo")) output = words[i + 1];
        if (!strcmp(words[i] + 1, "E")) entry = words[i + 1];
    }
    FILE *out = fopen(output, "w");
    if (!out) return 5;
    fprintf(out, "version %d\n", version());
    append(out, words[count - 1]);
    if (!append(out, "common.hlsli")) append(out, "include/common.hlsli");
    fclose(out);
    if (!strcmp(entry, "crashes")) raise(SIGTERM);
    if (!strcmp(entry, "spawns")) return system("true");
    if (!strcmp(entry, "renames")) return rename(output, "elsewhere");
    if (!strcmp(entry, "races")) {
        /* The test edits the header between these two. */
        FILE *started = fopen("started.spv", "w");
        if (started) fclose(started);
        getchar();
    }
    return 0;
}
