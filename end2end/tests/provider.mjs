// A real OpenID provider on loopback, for one client. It prints its issuer, and then asks each visitor who they are.
import Provider from "oidc-provider";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const [callback] = process.argv.slice(2);
const people = {
  lead: { email: "Lead@example.com", email_verified: true },
  member: { email: "member@example.com", email_verified: true, groups: ["shop-team"] },
  pretender: { email: "lead@example.com", email_verified: false, preferred_username: "owner" },
};

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
const provider = new Provider(issuer, {
  clients: [{ client_id: "sightline", client_secret: "a made-up secret", redirect_uris: [callback] }],
  claims: { email: ["email", "email_verified"], profile: ["preferred_username", "groups"] },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
  // Its own pages load a font from elsewhere.
  features: { devInteractions: { enabled: false } },
});

async function interact(request, response) {
  if (request.method === "GET") {
    response.setHeader("Content-Type", "text/html");
    return response.end(`<link rel=icon href="data:,"><form method=post><label>Who <input name=who></label><button>Go on</button></form>`);
  }
  const accountId = new URLSearchParams(await text(request)).get("who");
  if (!accountId) return provider.interactionFinished(request, response, { error: "access_denied" });
  const grant = new provider.Grant({ accountId, clientId: "sightline" });
  grant.addOIDCScope("openid email profile");
  return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const answer = provider.callback();
server.on("request", (request, response) => (request.url.startsWith("/interaction/") ? interact : answer)(request, response));
console.log(issuer);
