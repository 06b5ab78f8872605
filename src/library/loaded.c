#include "library/libarchive.h"
#include "library/libcurl.h"
#include "library/libevent.h"
#include "library/libpq.h"

#include <dlfcn.h>
#include <pthread.h>

#define CURL_LIBRARY "libcurl.so.4"
#define ARCHIVE_LIBRARY "libarchive.so.13"
#define PQ_LIBRARY "libpq.so.5"
#define EVENT_HTTP_LIBRARY "libevent_extra-2.1.so.7"
#define EVENT_TLS_LIBRARY "libevent_openssl-2.1.so.7"

const bool libraries_available = true;
Libcurl libcurl;
Libarchive libarchive;
Libpq libpq;
Libevent libevent;
Libssl libssl;
static bool has_curl, has_archive, has_pq, has_event;

static void open_curl(void) {
    void *library = dlopen(CURL_LIBRARY, RTLD_NOW);
#define FIND_CURL(name) (libcurl.name = dlsym(library, "curl_" #name)) &&
    has_curl =
        library && CURL_FUNCTIONS(FIND_CURL) libcurl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

static void open_archive(void) {
    void *library = dlopen(ARCHIVE_LIBRARY, RTLD_NOW);
#define FIND_ARCHIVE(name) (libarchive.name = dlsym(library, "archive_" #name)) &&
#define FIND_GZIP(name) (libarchive.gzip_##name = dlsym(library, "gz" #name)) &&
    has_archive = library && ARCHIVE_FUNCTIONS(FIND_ARCHIVE) GZIP_FUNCTIONS(FIND_GZIP) true;
}

static void open_pq(void) {
    void *library = dlopen(PQ_LIBRARY, RTLD_NOW);
#define FIND_PQ(name) (libpq.name = dlsym(library, "PQ" #name)) &&
    has_pq = library && PQ_FUNCTIONS(FIND_PQ) true;
}

static void open_event(void) {
    void *http = dlopen(EVENT_HTTP_LIBRARY, RTLD_NOW), *tls = dlopen(EVENT_TLS_LIBRARY, RTLD_NOW);
#define FIND_EVENT(name) (libevent.name = dlsym(http, #name)) &&
#define FIND_SSL(name) (libssl.name = dlsym(tls, #name)) &&
    has_event = http && tls && EVENT_FUNCTIONS(FIND_EVENT) SSL_FUNCTIONS(FIND_SSL) true;
}

bool libcurl_load(Error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_curl);
    return has_curl || fail(err, "cannot load " CURL_LIBRARY "; install libcurl");
}

bool libarchive_load(Error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_archive);
    return has_archive || fail(err, "cannot load " ARCHIVE_LIBRARY "; install libarchive");
}

bool libpq_load(Error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_pq);
    return has_pq || fail(err, "cannot load " PQ_LIBRARY "; install libpq 14 or later");
}

bool libevent_load(Error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_event);
    return has_event || fail(err, "cannot load " EVENT_HTTP_LIBRARY " and " EVENT_TLS_LIBRARY
                                  "; install libevent");
}
