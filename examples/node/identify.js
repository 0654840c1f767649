// A client built from the .proto files alone: it streams pictures as a camera would.
//
//   npm install
//   EIGENGATE_API_KEY=... node identify.js GALLERY PICTURE...
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";

const [gallery, ...pictures] = process.argv.slice(2);
const { EIGENGATE_SERVER = "127.0.0.1:50051", EIGENGATE_API_KEY } = process.env;
if (!pictures.length || !EIGENGATE_API_KEY) {
  console.error("usage: EIGENGATE_API_KEY=... node identify.js GALLERY PICTURE...");
  process.exit(2);
}

const definition = loader.loadSync("eigengate/v1/recognition.proto", {
  includeDirs: [fileURLToPath(new URL("../../proto", import.meta.url))],
  enums: String,
  longs: Number,
  defaults: true,
});
const { RecognitionService } = grpc.loadPackageDefinition(definition).eigengate.v1;
// For a server with TLS, use grpc.credentials.createSsl().
const client = new RecognitionService(EIGENGATE_SERVER, grpc.credentials.createInsecure(), {
  "grpc.enable_http_proxy": 0,
});
const metadata = new grpc.Metadata();
metadata.set("authorization", `Bearer ${EIGENGATE_API_KEY}`);

const stream = client.identifyStream(metadata);
for (const picture of pictures) {
  stream.write({ request: { gallery, image: readFileSync(picture) } });
}
stream.end();

try {
  // The server skips frames when it falls behind, but always answers the last.
  for await (const { index, response, failure } of stream) {
    const answer = failure ?? { verdict: response.verdict, personId: response.personId };
    console.log(JSON.stringify({ picture: pictures[index], ...answer }));
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  client.close();
}
