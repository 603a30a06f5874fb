# Links the programs that scripts/package ships, from the usual objects and Debian 12's static libraries.
#
#   relan_portable  needs only glibc
#   relan_for_deb   uses the system's OpenSSL and libcurl, and so gets their updates

get_property(modules GLOBAL PROPERTY relan_modules)
list(TRANSFORM modules REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE archives)

add_library(relan_packaged OBJECT EXCLUDE_FROM_ALL packaged/fmt.cpp)
target_link_options(relan_packaged INTERFACE -s -static-libgcc -static-libstdc++)

foreach(program relan_portable relan_for_deb)
  add_executable(${program} EXCLUDE_FROM_ALL)
  add_dependencies(${program} ${modules})
  target_link_libraries(${program} PRIVATE relan_packaged -Wl,--start-group ${archives} -Wl,--end-group
                        -l:libboost_json.a -l:libhiredis.a -l:libsqlite3.a -l:libtomcrypt.a -l:liburing.a
                        ${CJOSE_LIBRARY} ${JANSSON_LIBRARY} ${NL_LIBRARY} ${YAML_LIBRARY}
                        relan_miniupnpc relan_ngtcp2 relan_sodium)
endforeach()
# scripts/package builds this minimal libcurl. admin/fetch.cpp finds its functions with dlsym().
target_link_libraries(relan_portable PRIVATE ${PROJECT_BINARY_DIR}/static-curl/lib/libcurl.a
                      -l:libssl.a -l:libcrypto.a)
target_link_options(relan_portable PRIVATE LINKER:--undefined=curl_easy_init
                    LINKER:--export-dynamic-symbol=curl_easy_*)
target_link_libraries(relan_for_deb PRIVATE -lssl -lcrypto)
