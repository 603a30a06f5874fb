find_library(TOMCRYPT_LIBRARY tomcrypt REQUIRED)
relan_module(blur protocol NO_IO USES bytes LINKS OpenSSL::Crypto ${TOMCRYPT_LIBRARY})
relan_module(blur_cli cli USES blur cli librelan)
