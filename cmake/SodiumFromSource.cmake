# Compiles the parts of libsodium that relan uses as the target relan_sodium, for Windows and wasm. Also writes their
# licences to libsodium-LICENSE.txt in the build folder.

include(${CMAKE_CURRENT_LIST_DIR}/DebianSource.cmake)

function(relan_compile_sodium source)
  set(code ${source}/src/libsodium)
  if(NOT EXISTS ${code}/include/sodium.h)
    message(FATAL_ERROR "${source} is not libsodium's source. Set RELAN_SODIUM_SOURCE to the folder that has "
                        "src/libsodium in it.")
  endif()

  # libsodium's configure script is slower than the build. Its only needed output is version.h, which MSVC's files have.
  set(headers ${PROJECT_BINARY_DIR}/sodium/include)
  file(COPY ${code}/include/sodium.h ${code}/include/sodium DESTINATION ${headers})
  file(COPY ${source}/builds/msvc/version.h DESTINATION ${headers}/sodium)

  set(parts
    crypto_aead/chacha20poly1305/*.c crypto_core/ed25519/ed25519_ref10.c crypto_generichash/blake2b/*.c
    crypto_hash/sha512/*.c crypto_onetimeauth/poly1305/*.c crypto_scalarmult/curve25519/*.c crypto_sign/ed25519/*.c
    crypto_stream/chacha20/*.c crypto_verify/*.c sodium/core.c sodium/utils.c
    crypto_core/ed25519/core_*.c crypto_scalarmult/ristretto255/*.c)
  if(WIN32)
    # sodium_init() refers to these.
    list(APPEND parts crypto_core/salsa/*.c crypto_pwhash/argon2-core.c crypto_pwhash/argon2-fill-block-ref.c
                      crypto_pwhash/blake2b-long.c crypto_stream/salsa20/*.c randombytes/randombytes.c
                      randombytes/randombytes_sysrandom.c sodium/runtime.c)
  endif()
  list(TRANSFORM parts PREPEND ${code}/)
  file(GLOB_RECURSE sources ${parts})
  list(FILTER sources EXCLUDE REGEX "(avx2|sse41|compress-ssse3|obsolete|sandy2x/[^/]*|xmm6(int)?/[^/]*)\\.c$")

  add_library(relan_sodium STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(relan_sodium SYSTEM PUBLIC ${headers} PRIVATE ${headers}/sodium)
  target_compile_definitions(relan_sodium PUBLIC SODIUM_STATIC PRIVATE CONFIGURED=1 NATIVE_LITTLE_ENDIAN)
  target_compile_options(relan_sodium PRIVATE -w -fno-strict-aliasing -fno-strict-overflow)
  set_target_properties(relan_sodium PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

  if(NOT WIN32)
    target_compile_definitions(relan_sodium PRIVATE _GNU_SOURCE _WASI_EMULATED_SIGNAL HAVE_EXPLICIT_BZERO)
    target_compile_options(relan_sodium PRIVATE -Os)
  else()
    target_compile_definitions(relan_sodium PRIVATE HAVE_INLINE_ASM)
    target_compile_options(relan_sodium PRIVATE -O2)
    target_link_libraries(relan_sodium PRIVATE advapi32)
  endif()
  if(WIN32 AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
    # sodium_init() selects ChaCha20 for SSSE3 and Poly1305 for SSE2. AVX2 is left out, because GCC does not align the
    # stack for it on Windows.
    target_compile_definitions(relan_sodium PRIVATE HAVE_TI_MODE)
    list(FILTER sources INCLUDE REGEX "/(crypto_stream/chacha20/|crypto_onetimeauth/|sodium/runtime\\.c$)")
    set_source_files_properties(${sources} PROPERTIES
      COMPILE_DEFINITIONS "HAVE_CPUID;HAVE_EMMINTRIN_H;HAVE_TMMINTRIN_H")
  endif()

  # SHA-512 has a licence of its own, in the first comment of its file.
  file(READ ${source}/LICENSE licence)
  file(READ ${code}/crypto_hash/sha512/cp/hash_sha512_cp.c sha512)
  string(FIND "${sha512}" "*/" end)
  string(SUBSTRING "${sha512}" 0 ${end} sha512)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/libsodium-LICENSE.txt @ONLY
       CONTENT "libsodium\n\n@licence@\nIts SHA-512:\n@sha512@*/\n")
endfunction()

block()
  if(RELAN_SODIUM_SOURCE)
    set(source ${RELAN_SODIUM_SOURCE})
  else()
    # Debian's only patch, for CVE-2025-69277, changes ge25519_is_on_main_subgroup(), which signing, verifying,
    # X25519 and ristretto255 do not call. Read Debian's patches again before using more of libsodium.
    set(version 1.0.18)
    string(CONCAT advice "Or unpack a release of libsodium, ${version} or later, and configure with "
                         "-DRELAN_SODIUM_SOURCE=FOLDER. Or set RELAN_SODIUM_LIBRARY and RELAN_SODIUM_INCLUDE_DIR to a "
                         "libsodium that is built for this target.")
    relan_fetch_source(source PACKAGE libsodium VERSION ${version} TARBALL tar.gz ADVICE "${advice}"
                       SHA256 d59323c6b712a1519a5daf710b68f5e7fde57040845ffec53850911f10a5d4f4)
  endif()
  relan_compile_sodium(${source})
endblock()
