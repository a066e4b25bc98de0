/* The blob writer and reader. */
#include "check.h"

static const char GOLDEN[] = "\x01\x02\x00\x00\xaa\xbb\xcc\xdd\x03\x00\x00\x00\x04\x00\x00\x00\x00\x00\x00\x00"
                             "\xac\x02\x02hi\x01!";

static shadercache_result read_all(size_t size) {
    shadercache_reader reader = {{GOLDEN, size}, 0, false};
    shadercache_span text = {0};
    shadercache_span raw = {0};
    uint8_t u8 = 0;
    uint16_t u16 = 0;
    uint32_t patched = 0;
    uint32_t u32 = 0;
    uint64_t u64 = 0;
    uint64_t varint = 0;
    size_t count = 0;

    shadercache_read_u8(&reader, &u8);
    shadercache_read_u16(&reader, &u16);
    shadercache_read_padding(&reader, 4);
    shadercache_read_u32(&reader, &patched);
    shadercache_read_u32(&reader, &u32);
    shadercache_read_u64(&reader, &u64);
    shadercache_read_varint(&reader, &varint);
    shadercache_read_bytes(&reader, &text);
    shadercache_read_count(&reader, 1, &count);
    shadercache_read_raw(&reader, count, &raw);
    shadercache_result result = shadercache_read_end(&reader);
    CHECK(reader.position <= size);
    if (result == SHADERCACHE_OK) {
        CHECK(u8 == 1 && u16 == 2 && patched == 0xddccbbaa && u32 == 3 && u64 == 4 && varint == 300);
        CHECK(same(text.data, text.size, "hi") && same(raw.data, raw.size, "!"));
    }
    return result;
}

int main(void) {
    shadercache_writer *writer = NULL;
    shadercache_span blob;
    size_t offset = 0;

    OK(shadercache_writer_new(&writer));
    shadercache_write_u8(writer, 1);
    shadercache_write_u16(writer, 2);
    shadercache_write_padding(writer, 4);
    shadercache_writer_reserve(writer, 4, &offset);
    shadercache_write_u32(writer, 3);
    shadercache_write_u64(writer, 4);
    shadercache_write_varint(writer, 300);
    shadercache_write_bytes(writer, S("hi"));
    shadercache_write_varint(writer, 1);
    shadercache_write_raw(writer, S("!"));
    shadercache_writer_overwrite(writer, offset, S("\xaa\xbb\xcc\xdd"));
    OK(shadercache_writer_blob(writer, &blob));
    CHECK(blob.size == sizeof GOLDEN - 1 && memcmp(blob.data, GOLDEN, blob.size) == 0);

    for (size_t size = 0; size <= sizeof GOLDEN; size++) {
        CHECK(read_all(size) == (size == blob.size ? SHADERCACHE_OK : SHADERCACHE_DAMAGED));
    }

    GIVES(shadercache_writer_overwrite(writer, blob.size - 1, S("xx")), ERROR_INVALID);
    GIVES(shadercache_write_u8(writer, 0), ERROR_INVALID);
    GIVES(shadercache_writer_blob(writer, &blob), ERROR_INVALID);
    shadercache_writer_free(writer);

    OK(shadercache_writer_new(&writer));
    GIVES(shadercache_writer_reserve(writer, SIZE_MAX / 2, &offset), TOO_LARGE);
    shadercache_writer_free(writer);
    return 0;
}
