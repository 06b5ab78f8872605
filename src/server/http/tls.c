/* The server's certificate, which SIGHUP reads again. */
#include "server/http/internal.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <signal.h>

/* For TLS 1.2. All ciphers of later versions are of this kind. */
#define CIPHERS "ECDHE+AESGCM:ECDHE+CHACHA20"

static bool fail_tls(Error *err, const char *what, const char *path) {
    unsigned long code = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    ERR_clear_error();
    return fail_usage(err, "cannot use the TLS %s %s: %s", what, path,
                      reason ? reason : "unknown cause");
}

static bool configure(SSL_CTX *context, const Site *site, Error *err) {
    libssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, NULL);
    libssl.SSL_CTX_ctrl(context, SSL_CTRL_MODE, SSL_MODE_RELEASE_BUFFERS, NULL);
    libssl.SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    libssl.SSL_CTX_set_cipher_list(context, CIPHERS);
    /* An encrypted key then fails, and does not ask at the terminal. */
    libssl.SSL_CTX_set_default_passwd_cb_userdata(context, "");
    if (libssl.SSL_CTX_use_certificate_chain_file(context, site->certificate) != 1)
        return fail_tls(err, "certificate", site->certificate);
    if (libssl.SSL_CTX_use_PrivateKey_file(context, site->key, SSL_FILETYPE_PEM) != 1 ||
        libssl.SSL_CTX_check_private_key(context) != 1)
        return fail_tls(err, "key", site->key);
    return true;
}

static bool load(Server *server, Error *err) {
    SSL_CTX *context = libssl.SSL_CTX_new(libssl.TLS_server_method());
    if (!context)
        return fail_tls(err, "certificate", server->site.certificate);
    bool is_usable = configure(context, &server->site, err);
    libssl.SSL_CTX_free(is_usable ? server->tls : context);
    if (is_usable)
        server->tls = context;
    return is_usable;
}

static void reload(int signal UNUSED, short what UNUSED, void *server) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    if (!load(server, &err))
        warning("%s; the old certificate stays in use", err.message.ptr);
}

static void unload(void *server) {
    libssl.SSL_CTX_free(((Server *)server)->tls);
}

bool tls_open(Server *server, Error *err) {
    if (!server->site.certificate)
        return true;
    arena_defer(server->arena, unload, server);
    loop_event(server->arena, server, SIGHUP, EV_SIGNAL | EV_PERSIST, reload, server);
    return load(server, err);
}

bool tls_has_name(const Server *server, Str name) {
    return server->tls && name.len && *name.ptr != '.' &&
           X509_check_host(libssl.SSL_CTX_get0_certificate(server->tls), name.ptr, name.len, 0,
                           NULL) == 1;
}
