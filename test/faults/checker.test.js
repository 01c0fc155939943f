import t from 'tap';
import { contains } from '../harness/assert.js';
import { ModelList } from '../harness/model/list.js';
import { faultOf } from './checker.js';
import { History } from './history.js';

/** Each change is [start, end, subject, id]: it adds the id, or removes it if it is there. */
function historyOf(...changes) {
  let clock;
  const history = new History(() => clock);
  for (const [start, end, subject, id] of changes) {
    clock = start;
    const write = history.begin();
    const entry = history.live(subject).find((entry) => entry.id === id);
    if (entry) history.remove(write, entry);
    else history.add(write, subject, id);
    clock = end;
    history.acknowledge(write);
  }
  return history;
}

const added = (subject, ...ids) => ids.map((id) => [Number(id), Number(id) + 0.5, subject, id]);
const READ = { start: 100, end: 110 };

t.test('pages of a list', (t) => {
  const three = added('friends/1', '1', '2', '3');
  const fault = (changes, ids, { count = 5, ...rest } = {}) =>
    faultOf(historyOf(...three, ...changes), {
      ...READ,
      subject: 'friends/1',
      query: { cursor: -1, count },
      body: { ids: [...ids], next_cursor: 0, previous_cursor: 0, total_count: ids.length, ...rest },
    });
  const [before, during, after] = [50, 105, 120].map((at) => (id) => [
    [at, at + 1, 'friends/1', id],
  ]);

  t.equal(fault([], '321'), undefined);
  contains(t, fault([], '31'), 'lacks 2');
  contains(t, fault([], '32'), 'lacks 1, and ends');
  contains(t, fault([], '231'), 'lacks 3', 'out of order');
  contains(t, fault([], '3321'), 'shows 3', 'twice');
  contains(t, fault([], '321', { count: 2 }), 'too long');
  contains(t, fault([], '321', { total_count: 4 }), 'counts 4');
  contains(t, fault([], '32', { next_cursor: 3 }), 'short');
  contains(t, fault([], '321', { count: 3, next_cursor: 2 }), 'past the end');
  contains(t, fault([], '32', { count: 2, total_count: 3, next_cursor: 4 }), 'wrong cursor');
  contains(t, fault([], '321', { previous_cursor: -4 }), 'wrong cursor');
  contains(t, fault(before('4'), '321'), 'lacks 4', 'an acknowledged addition');
  contains(t, fault(before('2'), '321'), 'shows 2', 'an acknowledged removal');
  contains(t, fault(after('4'), '4321'), 'shows 4', 'from the future');
  for (const ids of ['321', '4321']) t.equal(fault(during('4'), ids), undefined);
  for (const ids of ['321', '31']) t.equal(fault(during('2'), ids), undefined);
  t.end();
});

t.test('at rest, the checker accepts the model at every cursor', (t) => {
  const history = historyOf(...added('idlist/1', ...'123456'), [7, 8, 'idlist/1', '3']);
  const model = new ModelList();
  for (const id of '123456') model.add(id);
  model.remove('3');
  for (const order of ['asc', 'desc']) {
    for (const cursor of [-1, 3, 4, 5, -3, -4, -6]) {
      const { entries, next, previous } = model.page(cursor, 2, order === 'asc');
      const ids = entries.map(({ id }) => id);
      const body = { ids, next_cursor: next, previous_cursor: previous, total_count: 5 };
      const query = { cursor, count: 2, order };
      t.equal(faultOf(history, { ...READ, subject: 'idlist/1', query, body }), undefined);
    }
  }
  t.end();
});

t.test('timelines', (t) => {
  const world = [
    [0, 0.5, 'friends/1', '2'],
    ...added('posts/2', '1', '3'),
    ...added('posts/1', '2'),
    ...added('posts/9', '4'),
  ];
  const fault = (changes, ids, poll_since_id, read = {}) =>
    faultOf(historyOf(...world, ...changes), {
      ...READ,
      subject: 'home/1',
      query: { count: 9 },
      body: { ids: [...ids], next_max_id: null, poll_since_id },
      ...read,
    });
  const deleted = [5, 6, 'posts/2', '1'];

  t.equal(fault([], '321', '3'), undefined);
  t.equal(fault([], '21', '2'), undefined, 'a post may be on its way');
  contains(t, fault([], '21', '3'), 'lacks 3', 'but not at poll_since_id');
  contains(t, fault([], '21', '2', { vouched: '3' }), 'lacks 3', "nor at the first page's");
  contains(t, fault([], '21', '2', { drained: true }), 'lacks 3', 'nor once the queue is empty');
  contains(t, fault([], '1', '1'), 'lacks 2', "one's own post is due at once");
  contains(t, fault([], '4321', '4'), 'shows 4', 'by a stranger');
  contains(t, fault([[5, 6, 'mutes/1', '2']], '321', '3'), 'shows 3', 'muted');
  contains(t, fault([[5, 6, 'blocks/2', '1']], '321', '3'), 'shows 3', 'blocking');
  contains(t, fault([[5, 6, 'friends/1', '2']], '321', '3'), 'shows 3', 'unfollowed');
  t.equal(fault([deleted], '321', '3'), undefined, 'a delete may be on its way');
  contains(
    t,
    fault([deleted, ...added('posts/2', '7')], '7321', '7'),
    'shows 1',
    'until overtaken',
  );
  contains(
    t,
    fault([deleted], '31', '3', { subject: 'posts/2' }),
    'shows 1',
    "the author's timeline",
  );

  const whole = (changes, ids, count = 9) => {
    const body = [...ids].map((id_str) => ({ id_str }));
    return fault(changes, '', '', { whole: true, vouched: '3', query: { count }, body });
  };
  for (const count of [3, 9]) t.equal(whole([], '321', count), undefined);
  t.equal(whole([], '32', 2), undefined);
  contains(t, whole([], '32'), 'lacks 1');
  contains(t, whole([], '31', 2), 'lacks 2');
  contains(t, whole([deleted], '321'), 'shows 1', 'a whole page has a delete at once');
  t.end();
});

t.test('a home follows the rules for reposts and for imported posts', (t) => {
  function fault(facts, changes, ids) {
    const history = historyOf([0, 0.5, 'friends/1', '2'], ...changes);
    history.entries('posts/9');
    Object.assign(history.entries('posts/2')[0], facts);
    const body = { ids: [...ids], next_max_id: null, poll_since_id: '3' };
    return faultOf(history, { ...READ, subject: 'home/1', query: { count: 9 }, body });
  }
  const repost = { repostOf: { author: '9' } };
  const ofMuted = [...added('posts/2', '3'), [5, 6, 'mutes/1', '9']];
  contains(t, fault(repost, added('posts/2', '3'), ''), 'lacks 3');
  contains(t, fault(repost, ofMuted, '3'), 'shows 3');
  t.equal(fault(repost, ofMuted, ''), undefined);
  t.equal(fault({ imported: true }, [[90, 105, 'posts/2', '1']], ''), undefined);
  contains(t, fault({ imported: true }, [[90, 95, 'posts/2', '1']], ''), 'lacks 1');
  t.end();
});

t.test('access, and the counts of a status', (t) => {
  const world = [...added('likers/9', '1', '2'), [0, 1, 'text/9', 'hi'], [0, 1, 'name/6', 'ann']];
  const user = { id_str: '6', screen_name: 'ann', protected: false, followers_count: 0 };
  const body = {
    id_str: '9',
    text: 'hi',
    favorite_count: 2,
    reply_count: 0,
    favorited: false,
    user,
  };
  const fault = (changes, read) =>
    faultOf(historyOf(...world, ...changes), {
      ...READ,
      subject: 'status/9',
      host: '7',
      viewer: '8',
      body,
      ...read,
    });
  const refused = { refused: true };
  const [closed, closing] = [50, 105].map((at) => [at, at + 1, 'protected/7', '7']);
  const [follow, removal] = [10, 60].map((at) => [at, at + 1, 'followers/7', '8']);

  t.equal(fault([]), undefined);
  contains(t, fault([], refused), 'what is open');
  contains(t, fault([closed]), 'what is closed');
  t.equal(fault([closed], refused), undefined);
  for (const read of [{}, refused]) t.equal(fault([closing], read), undefined);
  t.equal(fault([follow, closed]), undefined);
  contains(t, fault([follow, closed], refused), 'what is open');
  contains(t, fault([follow, closed, removal]), 'what is closed');
  contains(t, fault(added('blocks/7', '8')), 'what is closed');
  contains(t, fault(added('likers/9', '3')), 'counts 2, not 3');
  contains(t, fault(added('replies/9', '3')), 'counts 0, not 1');
  contains(t, fault([[50, 51, 'text/9', 'hi']]), 'shows hi', 'an edit');
  t.equal(fault([[105, 106, 'text/9', 'hi']]), undefined);
  contains(t, fault([[50, 51, 'name/6', 'ann']]), 'shows ann', 'a rename');
  contains(t, fault(added('protected/6', '6')), 'lacks 6', 'a lock');
  contains(t, fault([], { viewer: '2' }), 'lacks 2', "the viewer's own like");
  contains(t, fault([], { body: { ...body, favorited: true } }), 'shows 8');
  t.end();
});

t.test('channels', (t) => {
  function fault(changes, subject, ids, read) {
    const history = historyOf(...added('posts/2', '3'), ...changes);
    Object.assign(history.entries('posts/2')[0], { channel: 'group:1', only: true });
    const body = { ids, next_max_id: null, poll_since_id: '3' };
    return faultOf(history, { ...READ, subject, query: { count: 5 }, body, ...read });
  }
  const [joined, left] = [10, 60].map((at) => [at, at + 1, 'members/group:1', '1']);
  const [channel, closed] = ['channel/group:1/1', { closed: true }];

  for (const subject of ['home/1', channel]) {
    t.equal(fault([joined], subject, ['3'], closed), undefined);
    contains(t, fault([joined], subject, [], closed), 'lacks 3');
    contains(t, fault([joined, ...added('mutes/1', '2')], subject, ['3'], closed), 'shows 3');
  }
  contains(t, fault([joined, left], 'home/1', ['3']), 'shows 3');
  contains(t, fault(added('friends/1', '2'), 'home/1', ['3']), 'shows 3');
  contains(t, fault([], 'posts/2', ['3']), 'shows 3');
  contains(t, fault([joined, left], channel, ['3'], closed), 'what is closed');
  contains(t, fault([joined], channel, [], { refused: true }), 'what is open');
  t.equal(fault([joined, left], channel, [], { refused: true }), undefined);
  t.end();
});

t.test('the history holds a read back until the writes under it end, and forgets', (t) => {
  let clock = 0;
  const history = new History(() => clock);
  const write = history.begin();
  history.remove(write, history.add(write, 'posts/1', '1'));
  history.noteRead(READ);
  t.strictSame(history.takeReads(), []);
  history.acknowledge(write);
  clock = 1e6;
  history.forgetThePast();
  t.equal(history.entries('posts/1').length, 1);
  t.strictSame(history.takeReads(), [READ]);
  history.forgetThePast();
  t.strictSame(history.entries('posts/1'), []);
  t.end();
});
