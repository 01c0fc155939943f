import { withStack } from './rig/session.js';
import { startChromium } from '../harness/chromium.js';
import { seedDemo, DEMO_STAR } from '../../dist/cli/stack/demo.js';
import { explore, linkTo, press } from '../dashboard/page.js';
import { SMALL_MYSQL } from '../harness/empty-database.js';
await withStack(
  async (t) => {
    const { stack } = t;
    await seedDemo(stack, new AbortController().signal);
    const b = await startChromium(t);
    const page = await b.newPage({ viewport: { width: 1280, height: 1290 } });
    await page.goto(linkTo(stack));
    await stack.job('/admin/verify');
    await stack.job('/admin/import?name=follows.csv', { body: '1,2\n' });
    let on = true;
    const load = (async () => {
      let i = 0;
      while (on) {
        await stack.get(`/1.1/followers/ids.json?count=20&user_id=${i++ % 40 ? DEMO_STAR : i}`);
        await new Promise((r) => setTimeout(r, 2));
      }
    })();
    await stack.admin.put('/admin/shedding?hub=true');
    await explore(page, 'demo_ada', 'Posts', '1');
    await page.getByLabel("Account's id").fill('@demo_ada');
    await page.keyboard.press('Enter');
    await page.waitForTimeout(Number(process.argv[2] ?? 6000));
    await press(page, 'Ask again');
    await page.waitForTimeout(800);
    await page.screenshot({ path: '/tmp/t/wide.png' });
    await page.setViewportSize({ width: 360, height: 3300 });
    await page.waitForTimeout(1200);
    await page.screenshot({ path: '/tmp/t/phone.png' });
    await page.setViewportSize({ width: 360, height: 640 });
    await press(page, 'Erase');
    await page.screenshot({ path: '/tmp/t/dialog.png' });
    on = false;
    await load;
  },
  { mysqlSizes: SMALL_MYSQL },
);
