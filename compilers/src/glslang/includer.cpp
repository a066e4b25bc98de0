// Lets glslang's parser ask for includes. Its C interface allows them only in a separate preprocessing pass, whose
// printed result is not the same program: it runs the words of a #pragma together, and loses each file's text.
//
// glslang-sys does not export its headers. So this declares the little that it calls, for the pinned release.

#include <cstddef>
#include <string>

struct TBuiltInResource;
enum EShMessages : unsigned {};

enum EProfile : unsigned { ENoProfile = 1 };

namespace glslang {
class TShader {
public:
    class Includer {
    public:
        struct IncludeResult {
            const std::string headerName;
            const char *const headerData;
            const size_t headerLength;
            void *userData;
        };
        // In the order of glslang's virtual table.
        virtual IncludeResult *includeSystem(const char *, const char *, size_t) { return nullptr; }
        virtual IncludeResult *includeLocal(const char *, const char *, size_t) { return nullptr; }
        virtual void releaseInclude(IncludeResult *) = 0;
        virtual ~Includer() {}
    };
    void setStringsWithLengthsAndNames(const char *const *, const int *, const char *const *, int);
    bool parse(const TBuiltInResource *, int, EProfile, bool, bool, EShMessages, Includer &);
    bool preprocess(const TBuiltInResource *, int, EProfile, bool, bool, EShMessages, std::string *, Includer &);
};
} // namespace glslang

// How the C interface's glslang_shader_t begins.
struct Handle {
    glslang::TShader *shader;
    std::string preprocessed;
};

// These two are declared again in includer.rs.
struct Answer {
    const char *name; // Empty for a refusal, whose reason is the text.
    const char *text;
    size_t length;
    bool entered;
};

struct Host {
    void *context;
    Answer (*enter)(void *context, const char *name, bool local);
    void (*leave)(void *context);
};

namespace {
class HostIncluder final : public glslang::TShader::Includer {
public:
    explicit HostIncluder(const Host &host) : host(host) {}

    // glslang goes on to includeSystem, so the host gets one question for each directive.
    IncludeResult *includeLocal(const char *, const char *, size_t) override {
        local = true;
        return nullptr;
    }

    IncludeResult *includeSystem(const char *name, const char *, size_t) override {
        const Answer answer = host.enter(host.context, name, local);
        local = false;
        return new IncludeResult{answer.name, answer.text, answer.length, answer.entered ? this : nullptr};
    }

    void releaseInclude(IncludeResult *result) override {
        if (result != nullptr && result->userData != nullptr) {
            host.leave(host.context);
        }
        delete result;
    }

private:
    const Host &host;
    bool local = false;
};
} // namespace

extern "C" bool shadercache_glslang_read(Handle *handle, const char *text, const char *name,
                                         const TBuiltInResource *limits, int version, unsigned messages,
                                         bool only_preprocess, const Host *host) {
    HostIncluder includer(*host);
    glslang::TShader &shader = *handle->shader;
    shader.setStringsWithLengthsAndNames(&text, nullptr, &name, 1);
    const auto flags = static_cast<EShMessages>(messages);
    if (only_preprocess) {
        return shader.preprocess(limits, version, ENoProfile, false, false, flags, &handle->preprocessed, includer);
    }
    return shader.parse(limits, version, ENoProfile, false, false, flags, includer);
}
