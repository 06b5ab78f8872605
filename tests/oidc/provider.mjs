// A real OpenID Connect provider. It prints its address, and then takes its client at POST /start.
// Whoever the header X-Account names is signed in without being asked.
import { generateKeyPairSync } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const accounts = {
  ann: { email: "ann@example.test", email_verified: true, groups: ["release", "staff"] },
  bob: { email: "bob@example.test", email_verified: true, groups: ["staff"] },
};

const newKey = (type, options) =>
  generateKeyPairSync(type, options).privateKey.export({ format: "jwk" });
const keys = [newKey("rsa", { modulusLength: 2048 }), newKey("ec", { namedCurve: "P-256" })];

function configure(issuer, client) {
  return new Provider(issuer, {
    clients: [client],
    jwks: { keys },
    cookies: { keys: ["for tests"] },
    claims: { email: ["email", "email_verified"], groups: ["groups"] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  });
}

let provider;

async function interact(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const accountId = request.headers["x-account"];
  if (!accounts[accountId]) {
    return provider.interactionFinished(request, response, { error: "access_denied" });
  }
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

const server = http.createServer(async (request, response) => {
  if (request.url === "/start") {
    provider = configure(`http://${request.headers.host}`, JSON.parse(await text(request)));
    response.end();
  } else if (request.url.startsWith("/interaction/")) {
    await interact(request, response);
  } else {
    provider.callback()(request, response);
  }
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
