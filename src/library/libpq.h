#pragma once

#include "base/error.h"

#include <postgresql/libpq-fe.h>

#define PQ_FUNCTIONS(each)                                                                         \
    each(conndefaults) each(conninfoParse) each(conninfoFree) each(freemem) each(connectdbParams)  \
        each(status) each(errorMessage) each(parameterStatus) each(setNoticeProcessor)             \
            each(setnonblocking) each(enterPipelineMode) each(socket) each(backendPID)             \
                each(finish) each(sendPrepare) each(sendQueryPrepared) each(pipelineSync)          \
                    each(flush) each(consumeInput) each(isBusy) each(getResult) each(notifies)     \
                        each(resultStatus) each(resultErrorField) each(ntuples) each(nfields)      \
                            each(ftype) each(getisnull) each(getvalue) each(getlength) each(clear)
#define PQ_MEMBER(name) __typeof__(PQ##name) *name;

typedef struct {
    PQ_FUNCTIONS(PQ_MEMBER)
} Libpq;

/* Valid once `libpq_load` has succeeded. Any thread may call that. Only the controller has it. */
extern Libpq libpq;
MUST_USE bool libpq_load(Error *err);
