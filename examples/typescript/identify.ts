// Says who is in a picture: npm run identify -- GALLERY PICTURE

import { readFile } from "node:fs/promises";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-node";
import { RecognitionService, Verdict } from "./gen/eigengate/v1/recognition_pb.js";

const [gallery, file] = process.argv.slice(2);
const baseUrl = process.env.EIGENGATE_URL ?? "http://127.0.0.1:8080";
const transport = createConnectTransport({ baseUrl, httpVersion: "1.1" });
const recognition = createClient(RecognitionService, transport);
const headers = { authorization: `Bearer ${process.env.EIGENGATE_API_KEY}` };

try {
  const reply = await recognition.identify({ gallery, image: await readFile(file) }, { headers });
  console.log(Verdict[reply.verdict], reply.personId);
} catch (error) {
  if (!(error instanceof ConnectError)) throw error;
  // The reason to branch on, such as GALLERY_NOT_FOUND.
  console.log(error.metadata.get("eigengate-reason") ?? Code[error.code]);
  process.exitCode = 1;
}
