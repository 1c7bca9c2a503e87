import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { ADMIN_PASSWORD } from "../access/support.js";
import { eventually } from "../support/eventually.js";
import { consoleSuite } from "./browser.js";

const journey = consoleSuite("the console among other origins", { adminPassword: ADMIN_PASSWORD });

const configId = (dataId) => ({ namespaceId: "public", groupName: "DEFAULT_GROUP", dataId });

async function withSite(handler, visit) {
  const site = createServer(handler);
  await once(site.listen(0, "127.0.0.1"), "listening");
  try {
    await visit(`http://127.0.0.1:${site.address().port}`);
  } finally {
    site.close().closeAllConnections();
  }
}

/** Passes what is below `prefix` to the node, and tells `answered` each status. */
function proxyTo({ address }, prefix, answered = () => {}) {
  return (incoming, response) => {
    const { method, url, headers } = incoming;
    const onward = request(
      `http://${address}${url.replace(prefix, "/nacos/")}`,
      { method, headers: { ...headers, host: address } },
      (answer) => {
        answered(answer.statusCode);
        answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      },
    );
    incoming.pipe(onward.on("error", () => response.destroy()));
  };
}

journey(
  "with login off, a page of another origin can neither read nor write",
  async ({ tab, admin, server }) => {
    await admin.configs.publish(configId("private"), { content: "window.stolen = true" });
    const emptyPage = (_request, response) => response.setHeader("Content-Type", "text/html").end("<body>");
    // The browser hides these answers even from the test, so they are noted on their way.
    const statuses = [];
    await withSite(
      proxyTo(server, "/nacos/", (status) => statuses.push(status)),
      (node) =>
        withSite(emptyPage, async (stranger) => {
          const { page } = tab;
          tab.url = stranger;
          tab.expected.push(node);
          await page.goto(stranger);
          const outcome = await page.evaluate(async (api) => {
            const read = `${api}?group=DEFAULT_GROUP&dataId=private`;
            const write = `${api}?group=DEFAULT_GROUP&dataId=planted&content=a`;
            const content = await fetch(read).then(
              (response) => response.text(),
              () => "unreadable",
            );
            await fetch(write, { method: "POST", mode: "no-cors" }).catch(() => {});
            await new Promise((settle) =>
              document.body.append(
                Object.assign(document.createElement("script"), {
                  src: read,
                  onload: settle,
                  onerror: settle,
                }),
              ),
            );
            document.body.append(Object.assign(document.createElement("iframe"), { name: "sink" }));
            document.body
              .appendChild(
                Object.assign(document.createElement("form"), {
                  method: "post",
                  action: write,
                  target: "sink",
                }),
              )
              .submit();
            return [content, "stolen" in window];
          }, `${node}/nacos/v1/cs/configs`);
          assert.deepEqual(outcome, ["unreadable", false]);
          await eventually(() => assert.deepEqual(statuses, [403, 403, 403, 403]));
          assert.equal(await admin.configs.find(configId("planted")), undefined);

          // It cannot put the console in a frame, under its own buttons. It may link to it.
          await page.setContent(
            `<iframe src="${node}/nacos/"></iframe><a href="${node}/nacos/#/configs">console</a>`,
          );
          await eventually(() => assert.match(tab.complaints.join(), /frame-ancestors/));
          tab.expected.push("frame-ancestors");
          await tab.click("console", "link");
          await tab.row("private").waitFor();
          await page.close();
        }),
    );
  },
);

journey(
  "behind a proxy with a path of its own, the console reads, writes and logs in",
  async ({ tab, admin, server }) => {
    await withSite(proxyTo(server, "/tools/registry/"), async (proxy) => {
      tab.url = `${proxy}/tools/registry/`;
      await tab.visit("/configs/new");
      await tab.fill({ "Data ID": "proxied" });
      await tab.edit([], "a");
      await tab.click("Review and publish");
      await tab.submit("Publish");
      assert.equal((await admin.configs.get(configId("proxied"))).content, "a");

      // Users need the administrator even with login off.
      await tab.click("Users and roles", "link");
      await tab.click("Log in");
      await tab.logIn();
      await tab.row("nacos", "ROLE_ADMIN").waitFor();
      await tab.page.close();
    });
  },
);

journey("the policy stops a script that has found its way into the page", async ({ tab }) => {
  await tab.visit("/");
  await tab.main.evaluate((main) =>
    main.insertAdjacentHTML("beforeend", '<img src="data:," onerror="alert(1)">'),
  );
  await eventually(() => assert.match(tab.complaints.join(), /Content Security Policy/));
  tab.expected.push("Content Security Policy");
});

journey.run();
