/* For code that expects NIST's api.h, such as its KAT generator and SUPERCOP. */
#define CRYPTO_ALGNAME @{algname}
#define CRYPTO_PUBLICKEYBYTES @{pk}
#define CRYPTO_SECRETKEYBYTES @{sk}
#define CRYPTO_CIPHERTEXTBYTES @{ct}
#define CRYPTO_BYTES @{ss}

#ifndef SUPERCOP
#include "frodokem.h"
@{aliases}#endif
