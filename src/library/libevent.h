/* libevent with its HTTP server, and the TLS under that. Only the controller has them. */
#pragma once

#include "library/library.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <openssl/ssl.h>

// clang-format off
#define EVENT_FUNCTIONS(each)                                                                      \
    each(event_base_new) each(event_base_free) each(event_base_dispatch) each(event_base_once)     \
    each(event_base_loopbreak) each(event_new) each(event_free) each(event_add) each(event_del)    \
    each(event_active) each(evbuffer_add)                   \
    each(evbuffer_remove) each(evbuffer_copyout) each(evbuffer_drain) each(evbuffer_get_length)    \
    each(evbuffer_add_cb) each(evbuffer_remove_cb) each(evbuffer_unfreeze)   \
    each(bufferevent_socket_new) each(bufferevent_getcb) each(bufferevent_get_input)               \
    each(bufferevent_get_output) each(bufferevent_enable) each(bufferevent_disable)                \
    each(bufferevent_incref) each(bufferevent_decref) each(bufferevent_getfd)                      \
    each(evconnlistener_new) each(evconnlistener_set_error_cb) each(evconnlistener_get_base)       \
    each(evconnlistener_enable) each(evconnlistener_disable) each(evhttp_new) each(evhttp_free)    \
    each(evhttp_bind_listener) each(evhttp_set_gencb) each(evhttp_set_bevcb)                       \
    each(evhttp_set_allowed_methods) each(evhttp_set_max_body_size)         \
    each(evhttp_set_max_headers_size) each(evhttp_set_default_content_type)                        \
    each(evhttp_add_header) each(evhttp_send_reply) each(evhttp_send_reply_start)                  \
    each(evhttp_send_reply_chunk_with_cb) each(evhttp_send_reply_end) each(evhttp_request_free)    \
    each(evhttp_request_get_command) each(evhttp_request_get_uri)                                  \
    each(evhttp_request_get_connection) each(evhttp_request_get_input_headers)                     \
    each(evhttp_request_get_input_buffer) each(evhttp_request_get_output_headers)                  \
    each(evhttp_request_get_output_buffer) each(evhttp_request_set_on_complete_cb)                 \
    each(evhttp_connection_free) each(evhttp_connection_get_peer)                                  \
    each(evhttp_connection_set_closecb)
#define SSL_FUNCTIONS(each)                                                                        \
    each(bufferevent_openssl_socket_new) each(TLS_server_method) each(SSL_new) each(SSL_CTX_new)   \
    each(SSL_CTX_free) each(SSL_CTX_ctrl) each(SSL_CTX_set_options) each(SSL_CTX_set_cipher_list)  \
    each(SSL_CTX_use_certificate_chain_file) each(SSL_CTX_use_PrivateKey_file)                     \
    each(SSL_CTX_check_private_key) each(SSL_CTX_set_default_passwd_cb_userdata)                   \
    each(SSL_CTX_get0_certificate)
// clang-format on
#define NAMESAKE_MEMBER(name) __typeof__(name) *name;

typedef struct {
    EVENT_FUNCTIONS(NAMESAKE_MEMBER)
} Libevent;

typedef struct {
    SSL_FUNCTIONS(NAMESAKE_MEMBER)
} Libssl;

/* Valid once `libevent_load` has succeeded. Any thread may call that. */
extern Libevent libevent;
extern Libssl libssl;
MUST_USE bool libevent_load(Error *err);
