#include "cli/workspace.h"

const Option vault_options[] = {
    OPTION_LIST(VaultSources, ids, "--vault-id", "[LABEL@]SOURCE",
                "A vault password from a file, a script or `prompt`"),
    OPTION_LIST(VaultSources, password_files, "--vault-password-file --vault-pass-file", "PATH",
                "A file that holds a vault password, or a script that prints one"),
    OPTION_FLAG(VaultSources, ask, "-J --ask-vault-password --ask-vault-pass",
                "Ask for a vault password"),
    {0},
};
